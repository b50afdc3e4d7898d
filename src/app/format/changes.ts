// Reports of undo, redo, apply and discard.
import type { Thread } from '../../contracts/records.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { UndoResult } from '../../runs/changes/undo.ts';
import type { ApplyResult, UnappliedWork } from '../../workspace/git/worktrees/unapplied-work.ts';
import { formatPathList } from './run.ts';
import { indentLines } from './table.ts';

/** A confirmation names more than a summary line does, because what it lists is about to be destroyed. */
const MAX_CONFIRMED_NAMES = 50;

/** `redoCommand` is the front end's command that reverts this undo. */
export function formatUndoResult(result: UndoResult, redoCommand: string): string[] {
  const { number, messages, restored, others } = result;
  if (number === null) return [`Brought back ${formatPlural(messages, 'message')}.`];
  return [
    `Undid run ${number}: ${formatFileCounts(result)}, ${formatPlural(messages, 'message')} taken back.`,
    ...formatFileLines(result),
    ...(restored.length > 0 ? [`To bring these changes back: ${redoCommand}`] : []),
    ...(others.length > 0
      ? ['Changed while a command ran, and left as they are:', ...indentLines(others.map(escapeSingleLine))]
      : []),
  ];
}

export function formatRedoResult(result: UndoResult): string[] {
  return [
    `Redid run ${result.number}: ${formatFileCounts(result)}, ${formatPlural(result.messages, 'message')} brought back.`,
    ...formatFileLines(result),
  ];
}

/** `applyIgnoredCommand` is the front end's command that copies the ignored files too. */
export function formatApplyResult(result: ApplyResult, applyIgnoredCommand: string): string[] {
  const { applied, target, worktree, ignored, commits } = result;
  const hasRemainder = ignored.length + commits.length > 0;
  return [
    ...formatPathList('Applied', applied),
    ...(applied.length > 0 ? [`The changes are in ${escapeSingleLine(target)}`] : []),
    ...(applied.length === 0 && !hasRemainder ? ['There is nothing to apply.'] : []),
    ...formatPathList('Not applied, because git ignores them', ignored),
    ...(ignored.some((path) => !path.endsWith('/')) ? [`To copy those files too: ${applyIgnoredCommand}`] : []),
    ...formatPathList('Not applied, because the worktree moved away from these commits', commits),
    ...(hasRemainder ? [`They are still in ${escapeSingleLine(worktree)}`] : []),
  ];
}

/** Names what discarding a worktree would destroy, and the `forks` that it would move. */
export function formatUnappliedWork({ changes, ignored, commits }: UnappliedWork, forks: Thread[]): string {
  const forkNames = forks.map(({ id, title }) => (title ? `${id} (${title})` : id));
  const sentences: [string[], string][] = [
    [changes, `The worktree has unapplied changes to ${formatPlural(changes.length, 'file')}`],
    [ignored, `The worktree has the only copy of ${formatPlural(ignored.length, 'file')} that git ignores`],
    [commits, `The worktree has ${formatPlural(commits.length, 'commit')} on no branch`],
    [
      forkNames,
      `The worktree is shared with ${formatPlural(forks.length, 'other thread')}, which would move to your checkout`,
    ],
  ];
  return sentences
    .flatMap(([names, label]) => (names.length > 0 ? [`${label}: ${formatNames(names)}`] : []))
    .join('\n');
}

export function formatNames(names: string[]): string {
  const overflowText = names.length > MAX_CONFIRMED_NAMES ? `, and ${names.length - MAX_CONFIRMED_NAMES} more` : '';
  return `${names.slice(0, MAX_CONFIRMED_NAMES).map(escapeSingleLine).join(', ')}${overflowText}`;
}

function formatFileCounts({ restored, deleted }: UndoResult): string {
  const restoredText = `${formatPlural(restored.length - deleted.length, 'file')} restored`;
  return deleted.length > 0 ? `${restoredText}, ${deleted.length} deleted` : restoredText;
}

function formatFileLines({ restored, deleted, skipped, checkout, warnings }: UndoResult): string[] {
  const deletedPaths = new Set(deleted);
  return [
    ...indentLines(
      restored.map((path) => `${deletedPaths.has(path) ? 'deleted' : 'restored'} ${escapeSingleLine(path)}`),
    ),
    ...indentLines(skipped.map(({ path, reason }) => escapeSingleLine(`skipped ${path}: ${reason}`))),
    ...formatPathList('The run was applied, so these changed in your checkout too', checkout),
    ...warnings,
  ];
}
