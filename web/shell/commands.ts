import {
  Copy,
  FolderPlus,
  type LucideIcon,
  PanelLeft,
  PanelRight,
  Slash,
  SquarePen,
  SunMoon,
  TextCursor,
} from 'lucide-react';
import { SLASH_COMMANDS } from '../../src/contracts/ui/slash.ts';
import { copyPrompt, runSlashCommand } from '../composer/actions.ts';
import { updateDraft, focusComposer } from '../composer/draft.ts';
import { togglePanel } from '../work/panel-state.ts';
import { addProject } from './project-menu.tsx';
import { getCurrentRoute, navigate } from './router.ts';
import { SCREENS } from './screens.ts';
import { themeStore, THEMES } from './theme.ts';
import { toggleSidebar } from './sidebar-state.ts';

/** Defines both a command palette entry and its keyboard shortcut. */
export interface Command {
  title: string;
  icon: LucideIcon;
  detail?: string;
  /** A key sequence, active outside text fields. */
  keys?: string;
  run(): unknown;
}

export function getCommands(): Command[] {
  const { thread } = getCurrentRoute();
  const withWorkScreen = (action: () => unknown) => (): void => {
    if (getCurrentRoute().screen !== 'work') navigate({ screen: 'work', thread });
    action();
  };
  return [
    { title: 'New thread', icon: SquarePen, keys: 'n', run: () => (navigate({ screen: 'work' }), focusComposer()) },
    ...SCREENS.map(({ id, title, icon, key }) => ({
      title: `Go to ${title}`,
      icon,
      keys: `g ${key}`,
      run: () => navigate({ screen: id, thread }),
    })),
    { title: 'Write a message', icon: TextCursor, keys: 'm', run: withWorkScreen(focusComposer) },
    { title: 'Show or hide the sidebar', icon: PanelLeft, keys: '[', run: toggleSidebar },
    { title: 'Show or hide the side panel', icon: PanelRight, keys: ']', run: withWorkScreen(togglePanel) },
    { title: 'Copy prompt', icon: Copy, detail: 'The context and the draft, for any chat', run: copyPrompt },
    { title: 'Add project', icon: FolderPlus, run: addProject },
    ...THEMES.map((name) => ({ title: `Theme: ${name}`, icon: SunMoon, run: () => themeStore.set(name) })),
    ...Object.entries(SLASH_COMMANDS).map(([name, { usage, summary }]) => ({
      title: `/${name}`,
      icon: Slash,
      detail: summary,
      // A command that needs arguments is prepended to the draft, for the user to complete.
      run: withWorkScreen(() => {
        if (!/\b[A-Z]+(?:\.\.\.)?(?:$| )/.test(usage)) return runSlashCommand(`/${name}`);
        updateDraft(({ text }) => ({ text: `/${name} ${text}` }));
        return focusComposer();
      }),
    })),
  ];
}
