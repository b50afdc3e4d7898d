import { isOwnerAlive, type Lease, LEASE_RENEWAL_MS, generateOwnerId } from '../store/tables/leases.ts';
import type { UnfinishedRun } from '../store/tables/runs.ts';
import { interruptOrphanedRuns } from './finalize.ts';
import { RunnerPool } from './runner-pool.ts';
import type { RunServices } from './services.ts';

/** How long the chat or the workbench keeps an external agent's process after its last run. */
const IDLE_TIMEOUT_MS = 10 * 60_000;

/**
 * Executes this process's queued runs. A run is executed by the process that submitted it, so it uses that process's
 * keys, unless the submitter has exited or the lease holder has the thread loaded in an external agent's process.
 */
export class RunQueue {
  readonly holder: string = generateOwnerId();
  readonly runners: RunnerPool = new RunnerPool();
  readonly #services: RunServices;
  readonly #resident: boolean;
  readonly #loops = new Map<string, Promise<void>>();
  readonly #leasedTasks = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  /** The store error that stopped a thread's loop, which the run could not record. */
  readonly #loopErrors = new Map<string, unknown>();

  /** A `resident` process outlives its runs, so it keeps external agents' processes for the next run. */
  constructor(services: RunServices, resident: boolean) {
    this.#services = services;
    this.#resident = resident;
  }

  /** Starts processing the queue of `thread` in this process, unless it already is. */
  startProcessing(thread: string): void {
    if (this.#loops.has(thread) || this.#closing.signal.aborted) return;
    this.#loopErrors.delete(thread);
    const loop = this.#processQueue(thread)
      .catch((error: unknown) => void this.#loopErrors.set(thread, error))
      .then(() => {
        this.#loops.delete(thread);
        // A run may have been enqueued while the loop was exiting.
        if (!this.#loopErrors.has(thread) && this.#hasWork(thread)) this.startProcessing(thread);
      });
    this.#loops.set(thread, loop);
  }

  /** Closes the runners that a preview or a refused admission started, unless the thread's queue is being processed. */
  async releaseRunners(thread: string): Promise<void> {
    if (!this.#loops.has(thread)) await this.runners.closeIdle(thread);
  }

  /** Throws the error that stopped the thread's loop, so that callers do not wait for a run that cannot end. */
  throwIfFailed(thread: string): void {
    if (this.#loopErrors.has(thread)) throw this.#loopErrors.get(thread);
  }

  /** Renews `lease` while `task` runs, then releases it. `close` aborts the signal and waits for the task. */
  async withLease<T>(lease: Lease, task: (closing: AbortSignal) => Promise<T>): Promise<T> {
    const renewalTimer = setInterval(() => this.#renewLease(lease), LEASE_RENEWAL_MS);
    const pendingTask = task(this.#closing.signal);
    this.#leasedTasks.add(pendingTask);
    try {
      return await pendingTask;
    } finally {
      this.#leasedTasks.delete(pendingTask);
      clearInterval(renewalTimer);
      this.#services.store.leases.release(lease);
    }
  }

  get isClosing(): boolean {
    return this.#closing.signal.aborted;
  }

  /** Resolves when this process has nothing left to run. */
  async waitUntilDrained(): Promise<void> {
    while (this.#loops.size > 0) await Promise.all(this.#loops.values());
  }

  /** Interrupts this process's active runs and terminates its agents' processes. Queued runs stay queued. */
  async close(): Promise<void> {
    this.#closing.abort();
    const hadWork = this.#loops.size + this.#leasedTasks.size > 0;
    await Promise.allSettled(this.#leasedTasks);
    await this.waitUntilDrained();
    await this.runners.closeIdle();
    try {
      if (hadWork) this.#services.store.runs.detachSender(this.holder);
    } catch {
      // The store error has already been reported, and the exit of this process also releases those runs.
    }
  }

  async #processQueue(thread: string): Promise<void> {
    const { store } = this.#services;
    try {
      while (this.#hasWork(thread)) {
        const lease = this.#tryAcquireLease(thread);
        await (lease ? this.withLease(lease, () => this.#drain(lease)) : store.events.waitForChange());
      }
    } finally {
      await this.runners.closeIdle(thread);
    }
  }

  #tryAcquireLease(thread: string): Lease | undefined {
    const { store } = this.#services;
    const canAcquire = (): boolean =>
      !store.leases.isHeld(thread) && this.#shouldExecute(store.runs.listUnfinished(thread)[0]);
    interruptOrphanedRuns(store, thread);
    // The first check avoids taking the write lock.
    return canAcquire()
      ? store.db.transaction(() => (canAcquire() ? store.leases.acquire(thread, this.holder) : undefined))
      : undefined;
  }

  async #drain(lease: Lease): Promise<void> {
    const { store } = this.#services;
    const { executeRun } = await import('./execute.ts');
    let idleSince = Date.now();
    while (!this.#closing.signal.aborted && store.leases.isCurrent(lease)) {
      const [next] = store.runs.listUnfinished(lease.thread);
      // A workflow has one thread per step and no user input is expected there, so their processes are not kept.
      const keepsProcess =
        this.#resident && this.runners.isLoaded(lease.thread) && !store.threads.get(lease.thread)?.automation;
      if (next?.status === 'queued' && (keepsProcess || this.#shouldExecute(next))) {
        await executeRun(this.#services, { lease, run: next.id, runners: this.runners, closing: this.#closing.signal });
        idleSince = Date.now();
      } else if (keepsProcess && Date.now() - idleSince < IDLE_TIMEOUT_MS) await store.events.waitForChange();
      else break;
    }
    // Codex refuses to load a thread that another process has open, so the process is terminated before the lease is
    // released.
    await this.runners.closeIdle(lease.thread);
  }

  #renewLease(lease: Lease): void {
    try {
      this.#services.store.leases.renew(lease);
    } catch {
      // The run's next write reports the store error.
    }
  }

  #hasWork(thread: string): boolean {
    return (
      !this.#closing.signal.aborted &&
      this.#services.store.runs.listUnfinished(thread).some((run) => this.#shouldExecute(run))
    );
  }

  #shouldExecute(run: UnfinishedRun | undefined): boolean {
    return run?.status === 'queued' && (run.sender === this.holder || !isOwnerAlive(run.sender));
  }
}
