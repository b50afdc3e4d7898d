import type { PromptDraft } from '../../contracts/admission.ts';
import { createOperationError, createRefusalError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Run } from '../../contracts/records.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Attachment } from '../../contracts/selection.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import { findGeneratedFiles } from '../../workspace/fs/generated.ts';
import { type GitChange, listCommittedChanges, listUncommittedChanges } from '../../workspace/git/changes.ts';
import { resolveReviewRange } from '../../workspace/git/review-range.ts';
import { AdmissionRefusedError, submitPrompt } from '../admission/submit.ts';
import type { App } from '../app.ts';
import { getSelectionLocations } from '../context/pins/pins.ts';
import { formatDiffs, formatPathList } from '../format/run.ts';
import { loadWorkspaceContext, type ProjectLocation } from '../project/location.ts';
import type { FileDiff } from '../threads/diffs.ts';
import { createWithheldChangeChecker, loadChangeDiff, readWorkingFile } from './change-content.ts';

interface ReviewFile {
  change: GitChange;
  diff: FileDiff;
  /** The file after the change. Null if it was deleted or is not text. */
  attachment: Attachment | null;
  byteCount: number;
}

const REVIEW_INSTRUCTIONS =
  'The attachment changes.diff lists every change. Report the defects that these changes introduce: wrong behaviour, ' +
  'security problems, lost data and missing tests. Put the most severe first, and give the file, the line, the input ' +
  'that fails and a fix for each. If you find none, say so. Do not change any file.';

/**
 * Starts a run in mode `read` that reviews `target`, or the uncommitted changes. The diff and the changed files are
 * attachments. If they exceed the budget, the largest files are sent only as diffs. `lines` describes this for the user.
 */
export async function startReview(
  app: App,
  location: ProjectLocation,
  draft: Omit<PromptDraft, 'prompt'>,
  { target, focus = '' }: { target?: string; focus?: string },
): Promise<{ run: Run; lines: string[] }> {
  const scope = await loadWorkspaceContext(app, getSelectionLocations(app, { location, thread: draft.thread }).target);
  const { root } = scope.workspace;
  const range = target === undefined ? null : await resolveReviewRange(root, target);
  const description = range?.description ?? 'the uncommitted changes';
  const changes = range
    ? await listCommittedChanges(root, range.base, range.tip)
    : await listUncommittedChanges(root, { renames: true });
  if (changes.length > LIMITS.reviewFiles)
    throw createRefusalError(
      'too_large',
      `There are ${changes.length} files in ${description}, over the limit of ${LIMITS.reviewFiles}.`,
      'Review one commit or a smaller range.',
    );
  const isWithheld = createWithheldChangeChecker(scope);
  const { withheld = [], visible = [] } = Object.groupBy(changes, (change) =>
    isWithheld(change) ? 'withheld' : 'visible',
  );
  if (visible.length === 0)
    throw createOperationError(
      'nothing_to_review',
      `There is nothing to review in ${description}${withheld.length > 0 ? ', because every changed file is withheld' : ''}.`,
      'Name a branch, a commit or a range, as in: /review HEAD',
    );

  const generated = await findGeneratedFiles(
    root,
    scope.settings.context.include_generated ? [] : visible.map(({ path }) => path),
  );
  const files: ReviewFile[] = [];
  for (const change of visible)
    files.push(
      generated.has(change.path) ? describeGeneratedFile(change) : await loadReviewFile(scope, change, range?.tip),
    );
  const prompt = [`Review ${description}.`, REVIEW_INSTRUCTIONS, focus && `Focus: ${focus}`]
    .filter(Boolean)
    .join('\n\n');
  const attachable = files.filter((file) => file.attachment).toSorted((a, b) => a.byteCount - b.byteCount);
  for (let count = attachable.length; ; count >>= 1) {
    const attached = new Set(attachable.slice(0, count));
    const attachments = [
      ...(draft.attachments ?? []),
      { name: 'changes.diff', bytes: Buffer.from(formatReviewDiff(files, attached, withheld.length)) },
      ...[...attached].map((file) => file.attachment!),
    ];
    try {
      const settings = { ...draft.settings, mode: 'read' as const };
      const run = await submitPrompt(app, location, {
        ...draft,
        prompt,
        authored: focus,
        attachments,
        settings,
        worktree: false,
      });
      const lines = [
        `Reviewing ${description} in mode read: ${formatPlural(files.length, 'file')}.`,
        ...formatPathList(
          'Withheld, and not sent',
          withheld.map(({ path }) => path),
        ),
        ...formatPathList(
          'Not shown (generated, too large or not text)',
          files.flatMap(({ diff }) => (diff.hidden ? [diff.path] : [])),
        ),
        ...formatPathList(
          'Sent only as diffs, to fit the budget',
          attachable.slice(count).map(({ change }) => change.path),
        ),
      ];
      return { run, lines };
    } catch (error) {
      if (count === 0 || !(error instanceof AdmissionRefusedError) || error.code !== 'over_budget') throw error;
    }
  }
}

function describeGeneratedFile(change: GitChange): ReviewFile {
  const hidden = 'It is not shown, because it is generated.';
  return {
    change,
    diff: { path: change.path, status: change.status, by: null, diff: '', hidden },
    attachment: null,
    byteCount: 0,
  };
}

async function loadReviewFile(scope: WorkspaceContext, change: GitChange, tip?: string): Promise<ReviewFile> {
  const { path } = change;
  const { diff, after } = await loadChangeDiff(scope, change, tip === undefined);
  if (!after || diff.hidden) return { change, diff, attachment: null, byteCount: 0 };
  const current = tip === undefined ? after : readWorkingFile(scope, path);
  const isCurrent = typeof current !== 'string' && Buffer.compare(current, after) === 0;
  const attachment = isCurrent ? { path } : { name: `${tip?.slice(0, 7)}_${path.replaceAll('/', '_')}`, bytes: after };
  return { change, diff, attachment, byteCount: after.length };
}

function formatReviewDiff(files: ReviewFile[], attached: Set<ReviewFile>, withheldCount: number): string {
  const lines = files.flatMap((file) => {
    const { change, diff } = file;
    const path = escapeSingleLine(change.path);
    // The diff of a new file would repeat its whole text.
    if (change.status === 'added' && attached.has(file)) return [`${path} was added. It is a separate attachment.`];
    const renamed =
      change.previousPath === change.path ? [] : [`${escapeSingleLine(change.previousPath)} was renamed to ${path}.`];
    return [...renamed, ...formatDiffs([diff])];
  });
  if (withheldCount > 0) lines.push(`Not shown: the changes to ${formatPlural(withheldCount, 'withheld file')}.`);
  return `${lines.join('\n')}\n`;
}
