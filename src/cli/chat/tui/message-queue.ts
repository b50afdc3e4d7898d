import { listWaitingMessages, withdrawQueuedRun } from '../../../app/threads/waiting-messages.ts';
import type { Run } from '../../../contracts/records.ts';
import { escapeSingleLine } from '../../../contracts/text/escape.ts';
import type { Chat } from '../chat.ts';
import { dim } from './theme.ts';
import { fitRow } from './transcript.ts';

const MAX_LISTED_MESSAGES = 5;
const MAX_ROW_CHARS = 300;

/** The messages that wait for the active run: steering messages, and queued runs. */
export class MessageQueue {
  queuedRuns: Run[] = [];
  readonly #chat: Chat;
  #steeringTexts: string[] = [];

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  /** The queued runs that the user typed in this chat. */
  get ownRuns(): Run[] {
    return this.queuedRuns.filter(({ id }) => this.#chat.follower.ownRuns.get(id)?.text);
  }

  reload(): void {
    const { app, session } = this.#chat;
    const waiting = session.draft.thread ? listWaitingMessages(app, session.draft.thread) : undefined;
    this.queuedRuns = waiting?.queuedRuns ?? [];
    this.#steeringTexts = waiting?.steeringTexts ?? [];
  }

  /** Cancels the queued `run`, and returns its text. With `forEditing`, its attachments and skills return to the draft. */
  withdrawRun(run: Run, { forEditing }: { forEditing: boolean }): string {
    const { app, session, follower } = this.#chat;
    withdrawQueuedRun(app, run.id);
    this.reload();
    const { text, attachments = [], skills = [] } = follower.ownRuns.get(run.id) ?? {};
    const { draft } = session;
    if (forEditing)
      session.draft = {
        ...draft,
        attachments: [...attachments, ...(draft.attachments ?? [])],
        skills: [...skills, ...(draft.skills ?? [])],
      };
    return text || run.prompt;
  }

  render(width: number): string[] {
    const rows = [
      ...this.#steeringTexts.map((text) => `Steering: ${text}`),
      ...this.queuedRuns.map(({ number, prompt }) => `Queued as run ${number}: ${prompt}`),
    ]
      .slice(-MAX_LISTED_MESSAGES)
      .map((row) => `  ↳ ${escapeSingleLine(row.slice(0, MAX_ROW_CHARS))}`);
    if (this.ownRuns.length > 0) rows.push('    Up edits the last one · /queue edits or drops any');
    return rows.map((row) => fitRow(dim(row), width));
  }
}
