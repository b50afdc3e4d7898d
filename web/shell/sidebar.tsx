import { Bell, BellOff, Command, Monitor, Moon, PanelLeftClose, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { useInbox } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import { Kbd } from '../ui/badge.tsx';
import { useStore } from '../lib/store.ts';
import { Link } from './link.tsx';
import { openPalette } from './palette.tsx';
import { ProjectMenu } from './project-menu.tsx';
import { useRoute } from './router.ts';
import { SCREENS } from './screens.ts';
import { MODIFIER_KEY } from './keys.ts';
import { themeStore, THEMES } from './theme.ts';
import { ThreadList } from './thread-list.tsx';
import { setNotificationsEnabled, useNotificationsEnabled } from './notifications.ts';
import { closeSidebarDrawer, toggleSidebar } from './sidebar-state.ts';

const THEME_OPTIONS = {
  system: { icon: Monitor, title: 'System' },
  light: { icon: Sun, title: 'Light' },
  dark: { icon: Moon, title: 'Dark' },
};

/** The navigation sidebar. Its links preserve `thread` across screens. */
export function Sidebar({ thread }: { thread: string | undefined }): ReactNode {
  const route = useRoute();
  const inbox = useInbox().data;
  const inboxCount = inbox
    ? inbox.approvals.length +
      inbox.runs.length +
      inbox.automations.length +
      inbox.unapplied.length +
      inbox.other_projects.length
    : 0;
  const hasNotifications = useNotificationsEnabled();
  return (
    <>
      <div className="fixed inset-0 z-40 bg-[#0006] md:hidden" onClick={closeSidebarDrawer} />
      <aside
        aria-label="Projects and threads"
        onKeyDown={({ key }) => key === 'Escape' && closeSidebarDrawer()}
        className="flex shrink-0 flex-col gap-3 bg-paper p-2 max-md:fixed max-md:inset-y-0 max-md:z-40 max-md:w-72 max-md:shadow-float md:-mr-2 md:w-56 xl:w-62"
      >
        <div className="flex h-9 items-center gap-2 pt-2 pl-2">
          <img src="/static/icon.svg" alt="" className="size-5.5" />
          <span className="flex-1 text-[16px] leading-5.5 font-semibold tracking-tight">Waybill</span>
          <Button
            variant="quiet"
            icon={hasNotifications ? Bell : BellOff}
            label={hasNotifications ? 'Turn notifications off' : 'Turn notifications on'}
            className="-mr-2"
            onClick={() => setNotificationsEnabled(!hasNotifications)}
          />
          <Button variant="quiet" icon={PanelLeftClose} label="Hide the sidebar" onClick={toggleSidebar} />
        </div>
        <ProjectMenu />
        <nav aria-label="Screens" className="space-y-px">
          {SCREENS.map(({ id, title, icon: Icon }) => (
            <Link
              key={id}
              to={{ screen: id, thread }}
              onClick={closeSidebarDrawer}
              aria-current={id === route.screen ? 'page' : undefined}
              className="group flex h-7.5 items-center gap-2.5 rounded-md px-2.5 font-medium text-soft hover:text-ink aria-[current]:bg-ink/7 aria-[current]:text-ink"
            >
              <Icon className="group-aria-[current]:text-signal" />
              <span className="flex-1">{title}</span>
              {id === 'inbox' && inboxCount > 0 && (
                <span className="min-w-4.5 rounded-full bg-signal px-1 text-center text-xs leading-4.5 text-sheet">
                  {inboxCount}
                </span>
              )}
            </Link>
          ))}
        </nav>
        <ThreadList key={route.project} />
        <div className="flex items-center justify-between">
          <Button variant="quiet" icon={Command} className="px-2.5!" onClick={openPalette}>
            Commands <Kbd>{MODIFIER_KEY} K</Kbd>
          </Button>
          <Menu
            trigger={<Button variant="quiet" icon={THEME_OPTIONS[useStore(themeStore)].icon} label="Theme" />}
            groups={[THEMES.map((name) => ({ ...THEME_OPTIONS[name], run: () => themeStore.set(name) }))]}
          />
        </div>
      </aside>
    </>
  );
}
