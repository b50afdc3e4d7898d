import type { ReactNode } from 'react';
import type { DefinitionEntry } from '../../src/contracts/automation.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { showFile } from '../library/definition-card.tsx';
import { PathName } from '../ui/escaped-text.tsx';
import { Notice } from '../ui/states.tsx';

interface Props {
  entry: DefinitionEntry;
  /** Badges and buttons. */
  actions?: ReactNode;
  children?: ReactNode;
}

export function DefinitionPanel({ entry: { id, path, description, problem }, actions, children }: Props): ReactNode {
  return (
    <section aria-label={escapeSingleLine(id)} className="card">
      <div className="flex flex-wrap items-start gap-3 p-3.5">
        <div className="min-w-48 flex-1">
          <div className="flex flex-wrap items-baseline gap-x-3">
            <h2 className="truncate text-base font-semibold">{escapeSingleLine(id)}</h2>
            <button type="button" className="min-w-0 hover:underline" onClick={() => showFile(path)}>
              <PathName path={path} />
            </button>
          </div>
          {description && <p className="wrap-anywhere text-soft">{description}</p>}
        </div>
        <div className="flex items-center gap-2">{actions}</div>
      </div>
      {problem && (
        <div className="px-3.5 pb-3.5">
          <Notice problem={problem} />
        </div>
      )}
      {children && <div className="border-t border-dashed border-edge">{children}</div>}
    </section>
  );
}
