import type { AutomationRun, AutomationPlan, StepState } from '../contracts/automation.ts';
import type { Problem } from '../contracts/errors.ts';
import { PENDING_STEP } from '../store/tables/automations.ts';
import type { Lease } from '../store/tables/leases.ts';
import type { Store } from '../store/store.ts';
import type { AutomationHost } from './host.ts';

/** Why a job stops early. `left` keeps the run open for another process to resume. */
export type HaltReason = 'cancelled' | 'left';

/** An automation run that this process executes. It writes only while it holds the lease. */
export class AutomationJob {
  readonly host: AutomationHost;
  readonly store: Store;
  readonly run: AutomationRun;
  readonly plan: AutomationPlan;
  readonly #lease: Lease;
  readonly #steps: Map<string, StepState>;
  readonly #haltController = new AbortController();

  constructor(host: AutomationHost, run: AutomationRun, lease: Lease) {
    this.host = host;
    this.store = host.store;
    this.run = run;
    this.plan = host.store.automations.getPlan(run.id);
    this.#lease = lease;
    this.#steps = host.store.automations.getStepStates(run.id);
  }

  get signal(): AbortSignal {
    return this.#haltController.signal;
  }

  /** Returns the halt reason, after checking for a cancellation request, process shutdown and loss of the lease. */
  checkHalted(): HaltReason | undefined {
    if (this.host.queue.isClosing || !this.store.leases.isCurrent(this.#lease)) this.halt('left');
    else if (this.store.automations.isCancelRequested(this.run.id)) this.halt('cancelled');
    return this.signal.reason;
  }

  halt(reason: HaltReason): void {
    this.#haltController.abort(reason);
  }

  write<T>(operation: () => T): T {
    return this.store.leases.runFenced(this.#lease, operation);
  }

  getStep(id: string): StepState {
    return this.#steps.get(id) ?? PENDING_STEP;
  }

  setStep(id: string, change: Partial<StepState>): void {
    const state = { ...this.getStep(id), ...change };
    this.write(() => this.store.automations.setStep(this.run, id, state));
    this.#steps.set(id, state);
  }

  addWarnings(id: string, warnings: string[]): void {
    if (warnings.length > 0) this.setStep(id, { warnings: [...new Set([...this.getStep(id).warnings, ...warnings])] });
  }

  /** Returns a step's reply, or its command's output. */
  getOutput(id: string): string {
    const { output } = this.getStep(id);
    return output ? this.store.bodies.getText(this.run.thread, output) : '';
  }

  setOutput(id: string, text: string): void {
    this.write(() => this.setStep(id, { output: this.store.bodies.put(this.run.thread, text) }));
  }

  update(change: Partial<AutomationRun>): void {
    Object.assign(
      this.run,
      this.write(() => this.store.automations.update(this.run.id, change)),
    );
  }

  notice(notice: Problem): void {
    if (!this.run.notices.some(({ code }) => code === notice.code))
      this.update({ notices: [...this.run.notices, notice] });
  }
}
