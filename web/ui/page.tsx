import { PanelLeftOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { useInbox } from '../api/queries.ts';
import { toggleSidebar, useSidebarOpen } from '../shell/sidebar-state.ts';
import { Button } from './button.tsx';

interface PageProps {
  title: string;
  /** A short subtitle beside the title. */
  subtitle?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A screen: its title bar, and a body that fills the rest. */
export function Page({ title, subtitle, actions, children }: PageProps): ReactNode {
  return (
    <div className="flex min-h-0 min-w-0 flex-1 flex-col">
      <header className="flex h-12 shrink-0 items-center gap-2 border-b pr-2 pl-4 sm:gap-3">
        {!useSidebarOpen() && <SidebarButton />}
        <h1 className="truncate text-base font-semibold tracking-tight">{title}</h1>
        <div className="min-w-0 flex-1 truncate text-soft">
          {typeof subtitle === 'string' ? <span className="max-sm:hidden">{subtitle}</span> : subtitle}
        </div>
        <div className="flex shrink-0 items-center gap-1">{actions}</div>
      </header>
      <div className="flex min-h-0 flex-1 flex-col overflow-auto">{children}</div>
    </div>
  );
}

function SidebarButton(): ReactNode {
  return (
    <span className="relative -mr-1 -ml-2 flex">
      <Button variant="quiet" icon={PanelLeftOpen} label="Show the sidebar" onClick={toggleSidebar} />
      {useInbox().data?.approvals[0] && (
        <span
          role="img"
          aria-label="An approval is waiting"
          className="absolute top-1 right-1 size-2 rounded-full bg-signal"
        />
      )}
    </span>
  );
}

/** A centred column of sections with a maximum width. */
export function Column({ children }: { children: ReactNode }): ReactNode {
  return <div className="mx-auto w-full max-w-4xl space-y-7 p-3 sm:p-6">{children}</div>;
}

export function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="space-y-2">
      <div className="flex items-center justify-between gap-3">
        <h2 className="caption">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}
