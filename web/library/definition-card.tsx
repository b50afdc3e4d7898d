import type { ReactNode } from 'react';
import type { Problem } from '../../src/contracts/errors.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { showContent } from '../context/content-dialog.tsx';
import { useRoute } from '../shell/router.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { Badge } from '../ui/badge.tsx';
import { Notice } from '../ui/states.tsx';
import { HOME_PREFIX } from '../../src/contracts/waybill.ts';

interface Props {
  name: string;
  /** The path of the file that defines it. */
  path?: string;
  description?: string;
  tags?: (string | false | undefined)[];
  problem?: Problem;
  /** Buttons. */
  children?: ReactNode;
}

/** A responsive grid of definition cards. */
export function CardGrid({ children }: { children: ReactNode }): ReactNode {
  return <ul className="grid grid-cols-[repeat(auto-fill,minmax(290px,1fr))] gap-3 p-4">{children}</ul>;
}

export function showFile(path: string, thread?: string): void {
  showContent({
    title: path,
    description: 'As it is on disk',
    load: (api) => api.files.text.$get({ query: { thread, path } }),
  });
}

export function DefinitionCard({ name, path, description, tags = [], problem, children }: Props): ReactNode {
  const { thread } = useRoute();
  return (
    <li className="card flex flex-col">
      <div className="flex-1 space-y-2 p-3.5">
        <h2 className="truncate text-base font-semibold">{escapeSingleLine(name)}</h2>
        {description && <p className="line-clamp-3 text-soft">{description}</p>}
        {problem && <Notice problem={problem} />}
        <p className="flex flex-wrap gap-1 empty:hidden">{tags.map((tag) => tag && <Badge key={tag}>{tag}</Badge>)}</p>
      </div>
      <div className="flex h-10 items-center justify-between gap-3 border-t border-dashed border-edge pr-2 pl-3.5">
        {path?.startsWith(HOME_PREFIX) ? (
          <span className="text-xs text-soft">Personal</span>
        ) : path ? (
          <button type="button" className="min-w-0 hover:underline" onClick={() => showFile(path, thread)}>
            <PathName path={path} />
          </button>
        ) : (
          <span className="text-xs text-soft">Runner</span>
        )}
        {children}
      </div>
    </li>
  );
}
