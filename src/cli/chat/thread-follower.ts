import type { App } from '../../app/app.ts';
import { findFirstOpenRun, findRunByNumber, getLastRunNumber } from '../../app/threads/run-records.ts';
import type { PromptDraft } from '../../contracts/admission.ts';
import type { Approval, Run } from '../../contracts/records.ts';
import { followRun } from '../../runs/follow.ts';
import type { ChatView, RunView } from './view.ts';

/** What the user entered for a run. `text` is empty if a slash command started it. */
export interface SubmittedInput extends Pick<PromptDraft, 'attachments' | 'skills'> {
  text: string;
}

/** Passes every run of the current thread to a view, in order, whichever process started it. */
export class ThreadFollower {
  /** The runs that this chat started, by id. */
  readonly ownRuns: Map<string, SubmittedInput> = new Map();
  /** The displayed run's pending approvals. The user is asked about the first. */
  approvals: Approval[] = [];
  readonly #app: App;
  readonly #view: ChatView;
  /** Replaced on each thread switch. `shownRunNumber` is the last run that was displayed to its end. */
  #cursor: { thread: string; shownRunNumber: number } | undefined;
  #runView: RunView | undefined;
  #pauseCount = 0;
  #isStopped = false;
  #wakeUp = Promise.withResolvers<undefined>();

  constructor(app: App, view: ChatView) {
    this.#app = app;
    this.#view = view;
  }

  get isStopped(): boolean {
    return this.#isStopped;
  }

  /** The number of the last run that is not displayed live. */
  get shownRunNumber(): number {
    return this.#cursor?.shownRunNumber ?? 0;
  }

  /** Follows `thread` from `firstRun`, or else from its first open run. */
  switchThread(thread: string | undefined, firstRun?: Run): void {
    const run = thread ? (firstRun ?? findFirstOpenRun(this.#app, thread)) : undefined;
    this.#cursor = thread
      ? { thread, shownRunNumber: run ? run.number - 1 : getLastRunNumber(this.#app, thread) }
      : undefined;
    this.#closeRunView();
  }

  /** Opens no further run until the result is disposed, since a run being admitted is not in `ownRuns` yet. */
  pause(): Disposable {
    this.#pauseCount++;
    return { [Symbol.dispose]: () => void this.#pauseCount-- };
  }

  hasUnshownRun(): boolean {
    const cursor = this.#cursor;
    return !this.#isStopped && !!cursor && getLastRunNumber(this.#app, cursor.thread) > cursor.shownRunNumber;
  }

  /** Resolves after `stop` is called. */
  async follow(): Promise<void> {
    while (!this.#isStopped) await (this.#showNextRun() ?? this.#app.events.waitForChange());
  }

  stop(): void {
    this.#isStopped = true;
    this.switchThread(undefined);
    this.#app.events.notifyWaiters();
  }

  #showNextRun(): Promise<void> | undefined {
    const cursor = this.#cursor;
    if (!cursor || this.#pauseCount > 0) return undefined;
    const run = findRunByNumber(this.#app, cursor.thread, cursor.shownRunNumber + 1);
    if (!run) return undefined;
    const wasDropped = run.status === 'cancelled' && run.started_at === null;
    return (wasDropped ? Promise.resolve() : this.#showRun(run)).then(() => {
      cursor.shownRunNumber = run.number;
      this.#app.events.notifyWaiters();
    });
  }

  async #showRun(run: Run): Promise<void> {
    const runView = (this.#runView = this.#view.openRun(run, this.ownRuns.get(run.id)?.text));
    this.#wakeUp = Promise.withResolvers();
    const forwardUpdates = async (): Promise<void> => {
      for await (const update of followRun(this.#app, run.id)) {
        if (this.#runView !== runView) return;
        if (update.type === 'approval') {
          const others = this.approvals.filter(({ id }) => id !== update.approval.id);
          this.approvals = update.approval.status === 'pending' ? [...others, update.approval] : others;
        }
        runView.update(update);
      }
    };
    try {
      // A run that waits for an approval yields nothing, so a thread switch cannot wait for its next update.
      await Promise.race([forwardUpdates(), this.#wakeUp.promise]);
    } finally {
      this.#closeRunView();
    }
  }

  #closeRunView(): void {
    this.approvals = [];
    this.#runView?.[Symbol.dispose]();
    this.#runView = undefined;
    this.#wakeUp.resolve(undefined);
  }
}
