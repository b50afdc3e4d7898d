import { ChevronRight, FileDiff } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { type ApiClient, type ResponseData, readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { Badge } from '../ui/badge.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { Diff } from './diff.tsx';
import { countChanges, parseDiff } from './parse.ts';
import type { UseQueryResult } from '@tanstack/react-query';

type FileDiffEntry = ResponseData<ApiClient['threads'][':id']['diff']['$get']>[number];

/** Queries the changes of `run`. Without it, the thread's changes: in a worktree, those that are not yet applied. */
export function useChanges(thread: string, run?: number): UseQueryResult<FileDiffEntry[]> {
  return useApiQuery([run === undefined ? 'changes' : 'diff', thread, run], (api) =>
    readJson(api.threads[':id'].diff.$get({ param: { id: thread }, query: { run: run?.toString() } })),
  );
}

/** The files changed by `run`, or by the whole thread. The first `expandedCount` files start expanded. */
export function Changes({
  thread,
  run,
  opened: expandedCount,
}: {
  thread: string;
  run?: number;
  opened: number;
}): ReactNode {
  return (
    <QueryView query={useChanges(thread, run)}>
      {(changes) =>
        changes.length === 0 ? (
          <EmptyState icon={FileDiff} title="No changes">
            Files that a run edits show here, with their diffs.
          </EmptyState>
        ) : (
          <div className="divide-y">
            {changes.map((change, index) => (
              <FileChange key={change.path} change={change} opened={index < expandedCount} />
            ))}
          </div>
        )
      }
    </QueryView>
  );
}

function FileChange({ change, opened: defaultExpanded }: { change: FileDiffEntry; opened: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(defaultExpanded);
  const { added, removed } = useMemo(() => countChanges(parseDiff(change.diff)), [change.diff]);
  return (
    <div>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="group flex h-8 w-full items-center gap-2 px-3 hover:bg-paper"
      >
        <ChevronRight className="text-soft group-aria-expanded:rotate-90" />
        <PathName path={change.path} />
        {change.status !== 'modified' && <Badge>{change.status}</Badge>}
        {change.by === 'other' && <Badge title="By a command or by you, not by the edit tools">other</Badge>}
        {change.by === 'verify' && <Badge title="By the verify command">verify</Badge>}
        {!change.hidden && (
          <span className="code ml-auto whitespace-nowrap">
            <span className="text-good">+{added}</span> <span className="text-bad">−{removed}</span>
          </span>
        )}
      </button>
      {isOpen && <FileDiffBody change={change} canComment />}
    </div>
  );
}

export function FileDiffBody({ change, canComment }: { change: FileDiffEntry; canComment?: boolean }): ReactNode {
  return (
    <div className="border-t">
      {change.diff ? (
        <Diff text={change.diff.replace(/^--- .*\n\+\+\+ .*\n/, '')} path={change.path} canComment={canComment} />
      ) : (
        <p className="px-3 py-2 text-soft">{change.hidden ?? 'Its text is the same.'}</p>
      )}
    </div>
  );
}
