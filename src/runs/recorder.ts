import type { Problem } from '../contracts/errors.ts';
import type { EventData } from '../contracts/events.ts';
import type { Evidence, Run } from '../contracts/records.ts';
import type { Lease } from '../store/tables/leases.ts';
import type { Store } from '../store/store.ts';

/** About one display frame. Deltas that arrive within this interval are batched into one write. */
const DELTA_FLUSH_INTERVAL_MS = 16;

type Delta = Extract<EventData, { type: 'delta' }>;

/** Performs all store writes of an active run: in order, and only while the run holds the lease. */
export class RunRecorder {
  readonly store: Store;
  readonly run: Run;
  readonly #lease: Lease;
  #deltas: Delta[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(store: Store, lease: Lease, run: Run) {
    this.store = store;
    this.#lease = lease;
    this.run = run;
  }

  write<T>(operation: () => T): T {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.store.leases.runFenced(this.#lease, () => {
      for (const delta of this.#deltas.splice(0)) this.store.events.publish(this.run.thread, this.run.id, delta);
      return operation();
    });
  }

  publish(event: EventData): void {
    this.write(() => this.store.events.publish(this.run.thread, this.run.id, event));
  }

  updateEvidence(change: (evidence: Evidence) => Partial<Evidence>): void {
    this.write(() => this.store.runs.updateEvidence(this.run.id, change));
  }

  notice(notice: Problem): void {
    this.write(() => {
      this.updateEvidence(({ notices }) => ({ notices: [...notices, notice] }));
      this.publish({ type: 'notice', notice });
    });
  }

  appendDelta(kind: Delta['kind'], text: string): void {
    const last = this.#deltas.at(-1);
    if (last?.kind === kind) last.text += text;
    else this.#deltas.push({ type: 'delta', kind, text });
    this.#timer ??= setTimeout(() => this.#flush(), DELTA_FLUSH_INTERVAL_MS);
  }

  #flush(): void {
    try {
      this.write(() => undefined);
    } catch {
      // A timer callback has no caller to report to. The run's next write fails the same way and ends the run.
    }
  }
}
