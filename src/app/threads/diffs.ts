import { existsSync } from 'node:fs';
import { type FileChange, type Run, type Thread, UNSTORED_REASONS } from '../../contracts/records.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createCharsetLookup } from '../../context/derive/screening.ts';
import { getWorkspaceRedactor } from '../../secrets/redactor.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { groupChangesByPath } from '../../runs/changes/edit-chain.ts';
import { recoverInterruptedChanges } from '../../runs/changes/recovery.ts';
import { readUnappliedWork } from '../../runs/unapplied-work.ts';
import { findWorktreeOwner } from '../../runs/worktree-owner.ts';
import { decodeFileBytes } from '../../workspace/text/charset/decode.ts';
import { createUnifiedDiff } from '../../workspace/text/diff.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { listWorktreeChanges } from '../../workspace/git/worktrees/worktrees.ts';
import type { App } from '../app.ts';
import { requireThread, type ProjectLocation, getThreadLocation, loadWorkspaceContext } from '../project/location.ts';

export interface FileDiff {
  path: string;
  status: 'added' | 'deleted' | 'modified';
  /** Null in a worktree diff, where the author of a change is unknown. */
  by: FileChange['by'] | null;
  /** A unified diff, with known credentials masked. Empty when `hidden` is set. */
  diff: string;
  /** Why the content is not shown. */
  hidden: string | null;
}

interface ContentChange {
  path: string;
  before: Uint8Array | null;
  after: Uint8Array | null;
  by?: FileChange['by'];
  withheld?: FileChange['withheld'];
  /** The status of a change whose content is not stored. */
  status?: FileDiff['status'];
}

/**
 * Returns the changes of `run`. Without `run`, returns the worktree's unapplied changes, or else the changes of all the
 * thread's runs.
 */
export async function loadThreadDiffs(app: App, location: ProjectLocation, id: string, run?: Run): Promise<FileDiff[]> {
  const thread = requireThread(app, location, id);
  await recoverThreadChanges(app, location, thread);
  const owner = run ? undefined : findWorktreeOwner(app.store, thread);
  const scope = await loadWorkspaceContext(app, owner ? getThreadLocation(location, thread) : location);
  if (!owner) {
    const runs = run
      ? [app.store.runs.require(run.id)]
      : app.store.runs.list(id).filter(({ evidence }) => !evidence.undone && evidence.worktree !== 'discarded');
    return Promise.all(loadRecordedChanges(app, id, runs).map((change) => buildFileDiff(scope, change)));
  }
  const [changes, { ignored }] = await Promise.all([
    listWorktreeChanges(owner.worktree),
    readUnappliedWork(app.store, owner),
  ]);
  const hidden = 'Git ignores it, so apply copies it only with --ignored.';
  return [
    ...(await Promise.all(changes.map((change) => buildFileDiff(scope, change)))),
    ...ignored.map((path): FileDiff => ({ path, status: 'added', by: null, diff: '', hidden })),
  ];
}

/** Completes the recorded changes of the thread's last run, if its process was killed during a command. */
export async function recoverThreadChanges(app: App, location: ProjectLocation, thread: Thread): Promise<void> {
  if (thread.status !== 'idle' || !existsSync(thread.worktree?.root ?? thread.home)) return;
  await recoverInterruptedChanges(app.store, thread.id, () =>
    loadWorkspaceContext(app, getThreadLocation(location, thread)),
  );
}

function loadRecordedChanges(app: App, thread: string, runs: Run[]): ContentChange[] {
  const loadBody = (digest: string | null | undefined): Uint8Array | null =>
    digest ? app.store.bodies.get(thread, digest) : null;
  return [...groupChangesByPath(runs.flatMap((run) => run.evidence.changed_files))].flatMap(
    ([path, chain]): ContentChange[] => {
      const [before, after] = [chain[0]?.before, chain.at(-1)?.after];
      const withheld = chain.find((change) => change.withheld)?.withheld;
      const by = chain.every((change) => change.by === 'tool') ? 'tool' : 'other';
      if (!withheld) return before === after ? [] : [{ path, before: loadBody(before), after: loadBody(after), by }];
      const status = chain.at(-1)?.deleted ? 'deleted' : !before && chain[0]?.moved_from ? 'added' : 'modified';
      return [{ path, before: null, after: null, by, withheld, status }];
    },
  );
}

export async function buildFileDiff(
  scope: WorkspaceContext,
  { path, before, after, by, withheld, ...change }: ContentChange,
): Promise<FileDiff> {
  const status = change.status ?? (!before === !after ? 'modified' : before ? 'deleted' : 'added');
  const createHiddenDiff = (hidden: string): FileDiff => ({ path, status, by: by ?? null, diff: '', hidden });
  const withheldReason =
    createDenyListChecker(scope.settings)(path) || findHardLinkOmission(scope, path) ? 'secret' : withheld;
  if (withheldReason) return createHiddenDiff(`It is not shown, because ${UNSTORED_REASONS[withheldReason]}.`);
  const texts: (string | null)[] = [];
  for (const bytes of [before, after]) {
    const decoded =
      bytes && (await decodeFileBytes(bytes, { path, declared: createCharsetLookup(scope.settings)(path) }));
    if (decoded && !decoded.ok) return createHiddenDiff(decoded.omission.message);
    texts.push(decoded && (await getWorkspaceRedactor(scope).redactText(decodeUtf8(decoded.utf8))));
  }
  return {
    path,
    status,
    by: by ?? null,
    diff: await createUnifiedDiff(path, texts[0] ?? null, texts[1] ?? null),
    hidden: null,
  };
}
