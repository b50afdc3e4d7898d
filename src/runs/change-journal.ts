import type { ApprovalKind } from '../contracts/records.ts';
import type { ApprovalDecision, WorkspaceContext } from '../contracts/runner.ts';
import type { Digest } from '../contracts/waybill.ts';
import { readConfinedFile } from '../workspace/fs/read.ts';
import { type CaptureContext, captureContent, type FileCapture, isSameCapture } from '../workspace/snapshot/capture.ts';
import { compareWithSnapshot, type ObservedChange } from '../workspace/snapshot/compare.ts';
import { createFileLimitError } from '../workspace/snapshot/limits.ts';
import { type Snapshot, takeSnapshot } from '../workspace/snapshot/snapshot.ts';
import type { SnapshotStorage } from '../workspace/snapshot/storage.ts';
import { appendEdit, dropRevertedChains, reconcileEdits } from './changes/edit-chain.ts';
import {
  createRunCaptureContext,
  createSnapshotNotice,
  markRunChanged,
  openSnapshotStorage,
  recordObservedChanges,
  type RecordTarget,
  type TrackedInterval,
} from './changes/record.ts';
import type { RunRecorder } from './recorder.ts';

/** The approval kinds whose action does not run a program in the workspace. */
const UNTRACKED_KINDS: ApprovalKind[] = ['edit', 'relay', 'workflow'];

/**
 * Records the workspace changes of a run, in chronological order. An edit is recorded before it is written. A command's
 * changes are the differences from a snapshot taken just before it, so a change made while no tool runs is not recorded.
 */
export class ChangeJournal {
  readonly #recorder: RunRecorder;
  readonly #target: RecordTarget;
  readonly #storage: SnapshotStorage<TrackedInterval>;
  readonly #movedSecrets = new Set<string>();
  readonly #captureContext: CaptureContext;
  /** Files that an external agent announced it would edit, with their content at that time. */
  readonly #announced = new Map<string, FileCapture | null>();
  #interval: (TrackedInterval & { snapshot: Promise<Snapshot | undefined> }) | undefined;
  #isTrackingUntilClosed = false;
  #isIncomplete = false;

  constructor(recorder: RunRecorder, scope: WorkspaceContext) {
    this.#recorder = recorder;
    this.#target = { store: recorder.store, run: recorder.run, scope };
    this.#storage = openSnapshotStorage(recorder.store, recorder.run.id);
    this.#captureContext = createRunCaptureContext(scope, this.#movedSecrets);
  }

  /** Whether the run may have changed files that are not recorded. */
  get isIncomplete(): boolean {
    return this.#isIncomplete;
  }

  /** Resolves to `decision`. If that approves a command, a snapshot is taken first. */
  async trackApprovedAction(kind: ApprovalKind, decision: Promise<ApprovalDecision>): Promise<ApprovalDecision> {
    if ((await decision) === 'approved' && !UNTRACKED_KINDS.includes(kind))
      await this.#startInterval(kind === 'verify' ? 'verify' : 'other');
    return decision;
  }

  /** Takes a snapshot that stays in effect until `close`. */
  async trackUntilClosed(): Promise<void> {
    this.#isTrackingUntilClosed = true;
    const { mode, kind } = this.#recorder.run;
    if (mode !== 'read' && kind === 'prompt') await this.#startInterval('other');
  }

  async recordCommandChanges(): Promise<void> {
    if (!this.#isTrackingUntilClosed) await this.#endInterval();
  }

  willEdit(path: string, after?: Uint8Array): void {
    const file = readConfinedFile(this.#target.scope.workspace, path);
    if (!after) {
      if (!this.#announced.has(path)) this.#announced.set(path, this.#captureFile(path));
      return;
    }
    const start = this.#interval?.changeCount ?? 0;
    this.#recorder.write(() => {
      const before = file.ok ? this.#storeBody(file.bytes) : null;
      const edit = { path, before, after: this.#storeBody(after), by: 'tool' as const };
      this.#recorder.updateEvidence(({ changed_files: changes }) => ({
        changed_files: [...changes.slice(0, start), ...appendEdit(changes.slice(start), edit)],
      }));
      markRunChanged(this.#target);
    });
  }

  /** Completes the record. Without `ranTools`, any differences from the snapshot are the user's, and are dropped. */
  async close({ ranTools = true }: { ranTools?: boolean } = {}): Promise<void> {
    this.#isTrackingUntilClosed = false;
    if (ranTools) await this.#endInterval();
    await this.#interval?.snapshot;
    this.#interval = undefined;
    this.#recorder.updateEvidence(({ changed_files: changes }) => ({
      changed_files: dropRevertedChains(reconcileEdits(this.#target.scope.workspace, changes)),
    }));
    this.#storage.remove();
  }

  async #startInterval(by: TrackedInterval['by']): Promise<void> {
    const { store, run, scope } = this.#target;
    if (!this.#interval) {
      this.#recorder.updateEvidence(({ changed_files }) => ({
        changed_files: reconcileEdits(scope.workspace, changed_files),
      }));
      const metadata = { by, changeCount: store.runs.require(run.id).evidence.changed_files.length };
      const saveSnapshot = (snapshot: Snapshot): Snapshot => {
        try {
          this.#storage.save({ snapshot, metadata });
        } catch {
          // The snapshot in memory is enough unless the process is killed.
        }
        return snapshot;
      };
      const snapshot = takeSnapshot(scope.workspace.root, this.#captureContext);
      this.#interval = { ...metadata, snapshot: snapshot.then(saveSnapshot, (error) => this.#reportError(error)) };
    }
    await this.#interval.snapshot;
  }

  async #endInterval(): Promise<void> {
    const interval = this.#interval;
    if (!interval) return;
    const snapshot = await interval.snapshot;
    const comparison =
      snapshot &&
      (await compareWithSnapshot(snapshot, this.#captureContext).catch((error) => this.#reportError(error)));
    if (comparison?.isPartial) this.#reportError(createFileLimitError());
    const observed = [...(comparison?.changes ?? []), ...this.#findAnnouncedChanges(comparison?.changes ?? [])];
    const changes = this.#recorder.write(() =>
      recordObservedChanges(this.#target, interval, observed, this.#announced),
    );
    for (const { path, moved_from } of changes) if (moved_from !== undefined) this.#movedSecrets.add(path);
    this.#announced.clear();
    this.#interval = undefined;
    this.#storage.clear();
  }

  /** Finds the announced edits that a snapshot does not show, such as a new file that git ignores. */
  #findAnnouncedChanges(observed: ObservedChange[]): ObservedChange[] {
    const observedPaths = new Set(observed.map((change) => change.path));
    return [...this.#announced]
      .filter(([path]) => !observedPaths.has(path))
      .map(([path, before]) => ({ path, before, after: this.#captureFile(path) }))
      .filter(({ before, after }) => !isSameCapture(before, after));
  }

  #captureFile(path: string): FileCapture | null {
    const file = readConfinedFile(this.#target.scope.workspace, path);
    return file.ok
      ? captureContent(file.bytes, { fingerprint: '' }, this.#captureContext.isWithheld(file.absolute))
      : null;
  }

  #storeBody(bytes: Uint8Array): Digest {
    return this.#target.store.bodies.put(this.#target.run.thread, bytes);
  }

  #reportError(error: unknown): undefined {
    if (!this.#isIncomplete) this.#recorder.notice(createSnapshotNotice(error));
    this.#isIncomplete = true;
    this.#recorder.write(() => markRunChanged(this.#target));
  }
}
