import { configureThread } from '../../../app/threads/threads.ts';
import { MODES } from '../../../contracts/mode.ts';
import type { Chat } from '../chat.ts';
import type { StatusLine } from './status-line.ts';

/** A mode applies to the active run at once, so one that the user only cycles past must not be stored. */
const APPLY_DELAY_MS = 700;

/** Cycles through the modes. */
export class ModeSwitch {
  readonly #chat: Chat;
  readonly #status: StatusLine;
  #timer: NodeJS.Timeout | undefined;

  constructor(chat: Chat, status: StatusLine) {
    this.#chat = chat;
    this.#status = status;
  }

  selectNextMode(): void {
    this.#status.pendingMode = MODES[(MODES.indexOf(this.#status.mode) + 1) % MODES.length];
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.applyPendingMode(), APPLY_DELAY_MS).unref();
  }

  /** Stores the selected mode with the thread, or in the draft if there is no thread yet. */
  applyPendingMode(): void {
    const { app, session, follower } = this.#chat;
    const mode = this.#status.pendingMode;
    if (!this.#timer || follower.isStopped) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    void this.#chat.enqueueTask(async () => {
      try {
        const { thread, settings } = session.draft;
        if (thread) await configureThread(app, session.location, thread, { mode });
        session.draft = { ...session.draft, settings: { ...settings, mode: thread ? undefined : mode } };
      } finally {
        await this.#status.refresh();
        if (!this.#timer) this.#status.pendingMode = undefined;
      }
    });
  }
}
