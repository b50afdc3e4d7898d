import type { Run } from '../../contracts/records.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Store } from '../../store/store.ts';
import { compareWithSnapshot } from '../../workspace/snapshot/compare.ts';
import { createFileLimitError } from '../../workspace/snapshot/limits.ts';
import {
  createRunCaptureContext,
  createSnapshotNotice,
  markRunChanged,
  openSnapshotStorage,
  recordObservedChanges,
} from './record.ts';

/**
 * If the last run of `thread` was killed during a command, records the differences between its saved snapshot and the
 * disk as that run's changes. `loadScope` returns the project's settings.
 */
export async function recoverInterruptedChanges(
  store: Store,
  thread: string,
  loadScope: () => Promise<WorkspaceContext>,
): Promise<void> {
  const run = store.runs.findLatest(thread, ({ started_at, ended_at }) => started_at !== null && ended_at !== null);
  if (run?.status !== 'interrupted') return;
  const storage = openSnapshotStorage(store, run.id);
  if (storage.hasSnapshot)
    await recordSavedSnapshot(store, run, { ...(await loadScope()), workspace: store.runs.getWaybill(run).workspace });
  storage.remove();
}

async function recordSavedSnapshot(store: Store, run: Run, scope: WorkspaceContext): Promise<void> {
  const storage = openSnapshotStorage(store, run.id);
  const target = { store, run, scope };
  const reportError = (error: unknown): void => {
    store.runs.updateEvidence(run.id, ({ notices }) => ({ notices: [...notices, createSnapshotNotice(error)] }));
    markRunChanged(target);
  };
  let recovered;
  try {
    const { snapshot, metadata } = storage.load();
    recovered = { metadata, ...(await compareWithSnapshot(snapshot, createRunCaptureContext(scope))) };
  } catch (error) {
    return reportError(error);
  }
  const { metadata, changes, isPartial } = recovered;
  store.db.transaction(() => {
    // Another process, or the run itself just before it was killed, may have recorded this snapshot.
    const recorded = store.runs.require(run.id).evidence.changed_files.slice(metadata.changeCount);
    if (recorded.some(({ by }) => by !== 'tool')) return;
    // The user may have edited files since the kill, so none of these is restored without confirmation.
    recordObservedChanges(target, { ...metadata, by: 'other' }, changes);
    if (isPartial) reportError(createFileLimitError());
    store.events.publish(run.thread, run.id, { type: 'history' });
  });
}
