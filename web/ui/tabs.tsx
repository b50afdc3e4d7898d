import { Tabs as Base } from '@base-ui/react/tabs';
import type { ReactNode } from 'react';
import { ErrorBoundary } from './error-boundary.tsx';

interface TabsProps<Id extends string> {
  label: string;
  tabs: { id: Id; title: string; count?: number }[];
  value: Id;
  onChange(id: Id): void;
  /** Rendered at the end of the tab row. */
  actions?: ReactNode;
  /** The selected tab's content. */
  children: ReactNode;
}

export function Tabs<Id extends string>({ label, tabs, value, onChange, actions, children }: TabsProps<Id>): ReactNode {
  return (
    <Base.Root value={value} onValueChange={onChange} className="flex min-h-0 min-w-0 flex-1 flex-col">
      <div className="flex h-12 shrink-0 items-center gap-2 border-b pr-2 pl-4">
        <Base.List
          aria-label={label}
          activateOnFocus
          className="flex h-full min-w-0 flex-1 gap-4 overflow-x-auto overflow-y-hidden sm:gap-5"
        >
          {tabs.map(({ id, title, count }) => (
            <Base.Tab
              key={id}
              value={id}
              className="border-b-2 border-transparent font-medium whitespace-nowrap text-soft hover:text-ink aria-selected:border-signal aria-selected:text-ink"
            >
              {title}
              {count ? <span className="ml-1.5 font-normal text-soft tabular-nums">{count}</span> : null}
            </Base.Tab>
          ))}
        </Base.List>
        {actions}
      </div>
      <Base.Panel value={value} className="flex min-h-0 flex-1 flex-col overflow-auto">
        <ErrorBoundary key={value}>{children}</ErrorBoundary>
      </Base.Panel>
    </Base.Root>
  );
}
