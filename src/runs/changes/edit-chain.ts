// An edit is recorded before it is written. It keeps a separate entry until the file on disk shows whether it was
// written.
import type { FileChange } from '../../contracts/records.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import { readCurrentDigest } from '../../workspace/snapshot/restore.ts';

/** Appends an `edit` that is about to be written. */
export function appendEdit(changes: FileChange[], edit: FileChange): FileChange[] {
  return [...reconcileLastEdit(changes, edit.path, edit.before), edit];
}

/** Groups `changes` by path, in chronological order. */
export function groupChangesByPath(changes: FileChange[]): Map<string, FileChange[]> {
  return Map.groupBy(changes, (change) => change.path);
}

/** Removes the paths whose changes cancel out, such as a temporary file. */
export function dropRevertedChains(changes: FileChange[]): FileChange[] {
  const chains = groupChangesByPath(changes);
  const isReverted = (chain: FileChange[]): boolean =>
    chain.every((change, index) => !change.withheld && change.before === chain.at(index - 1)!.after);
  return changes.filter(({ path }) => !isReverted(chains.get(path)!));
}

/** Reconciles each file's last edit with the disk. Called when a run ends or is found interrupted. */
export function reconcileEdits(workspace: Workspace, changes: FileChange[]): FileChange[] {
  const paths = new Set(changes.flatMap(({ path, by, withheld }) => (by === 'tool' && !withheld ? [path] : [])));
  return [...paths].reduce(
    (reconciled, path) => reconcileLastEdit(reconciled, path, readCurrentDigest(workspace, path)),
    changes,
  );
}

/**
 * Removes the last edit of `path` if `current` equals its `before` digest. Otherwise merges it with a directly
 * preceding tool edit.
 */
function reconcileLastEdit(changes: FileChange[], path: string, current: string | null): FileChange[] {
  const [last, previous] = changes.filter((change) => change.path === path).toReversed();
  if (last?.by !== 'tool') return changes;
  const rest = changes.filter((change) => change !== last);
  if (last.before === current) return rest;
  return previous?.by === 'tool' && previous.after === last.before
    ? rest.with(rest.indexOf(previous), { ...previous, after: last.after })
    : changes;
}
