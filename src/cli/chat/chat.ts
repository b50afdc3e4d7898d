import { type AdmitOptions, submitPrompt } from '../../app/admission/submit.ts';
import type { App } from '../../app/app.ts';
import { formatProblem, formatRunConfig } from '../../app/format/waybill.ts';
import { runSlashCommand } from '../../app/slash/dispatch.ts';
import type { SlashResult, SlashSession } from '../../app/slash/session.ts';
import { submitApprovalDecision } from '../../app/threads/approvals.ts';
import { cancelOpenRuns, findFirstOpenRun } from '../../app/threads/run-records.ts';
import { cancelThreadRuns, steerRun } from '../../app/threads/threads.ts';
import { convertErrorToProblem } from '../../contracts/errors.ts';
import type { Approval, Run } from '../../contracts/records.ts';
import { parseSlashCommandName } from '../../contracts/ui/slash.ts';
import { parseDecision } from '../approval.ts';
import { styleLines } from '../style.ts';
import { isCommandInput, resolveCommandAlias } from '../../contracts/ui/slash-aliases.ts';
import { ThreadFollower } from './thread-follower.ts';
import type { ChatView } from './view.ts';

export interface InputOptions {
  /** Adds a message to the active run, if there is one. Otherwise the message is queued behind it. */
  steer?: boolean;
  /** The approval that was displayed when the user submitted the input. */
  approval?: Approval;
}

/** Passes the user's input to the app, and has `view` display the results and the thread's runs. */
export class Chat {
  readonly app: App;
  readonly session: SlashSession;
  readonly follower: ThreadFollower;
  readonly #view: ChatView;
  #taskQueue: Promise<void> = Promise.resolve();
  #taskController: AbortController | undefined;
  /** The pending yes-or-no question, with the approval that was pending when it was asked. */
  #confirmation: { accept(): unknown; approval: Approval | undefined } | undefined;
  #announcedLines: string[];

  /** `greeting` is printed by the view, so its lines are not announced again. */
  constructor(app: App, session: SlashSession, view: ChatView, greeting: string[]) {
    this.app = app;
    this.session = session;
    this.#view = view;
    this.#announcedLines = greeting;
    this.follower = new ThreadFollower(app, view);
    this.follower.switchThread(session.draft.thread);
  }

  /** Runs `task` after all earlier tasks, unless the chat has closed, and prints its error if it fails. */
  enqueueTask(task: () => unknown): Promise<void> {
    return (this.#taskQueue = this.#taskQueue.then(async () => {
      try {
        if (!this.follower.isStopped) await task();
      } catch (error) {
        if (Error.isError(error) && error.name === 'AbortError') return;
        this.#view.print(styleLines('red', [formatProblem(convertErrorToProblem(error))]));
      }
      this.app.events.notifyWaiters();
    }));
  }

  /** Runs `operation` with a signal that `interrupt` and `close` abort. */
  async runCancellable<Result>(operation: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#taskController = new AbortController();
    try {
      return await operation(this.#taskController.signal);
    } finally {
      this.#taskController = undefined;
    }
  }

  /** Handles one submitted input: a command, an answer or a message. Call it inside `enqueueTask`. */
  async handleInput(text: string, { steer = false, approval }: InputOptions = {}): Promise<void> {
    const input = resolveCommandAlias(text.trim());
    // An approval that appeared after the confirmation is the question that the user answers.
    const confirmation = !approval || approval === this.#confirmation?.approval ? this.#confirmation : undefined;
    this.#confirmation = undefined;
    if (input === '/exit') this.close();
    else if (isCommandInput(input)) await this.#runCommand(input);
    else if (confirmation && /^(?:y|yes|n|no|)$/i.test(input)) {
      if (/^y/i.test(input)) await confirmation.accept();
    } else if (input === '') return;
    else if (approval) await this.answerApproval(approval, input);
    else if (!(steer && this.#steerActiveRun(input))) await this.#submitPrompt(text);
  }

  async #runCommand(line: string): Promise<void> {
    const result = await this.#applyCommand(line);
    const { confirm, shell, commit } = result;
    if (confirm) this.#askConfirmation(confirm.question, () => this.#runCommand(confirm.line));
    if (shell && !line.startsWith('!+'))
      this.#askConfirmation('Attach this output to the next message?', () => {
        const { draft } = this.session;
        const attachment = { name: shell.attachment.name, bytes: Buffer.from(shell.attachment.text) };
        this.session.draft = { ...draft, attachments: [...(draft.attachments ?? []), attachment] };
        this.#view.print(styleLines('dim', [`Attached ${attachment.name} to the next message.`]));
      });
    if (commit) await this.#view.editCommit?.(commit);
  }

  async #applyCommand(line: string): Promise<SlashResult> {
    using _pause = this.follower.pause();
    const result = await this.runCancellable((signal) => runSlashCommand(this.app, { ...this.session, signal }, line));
    const hasThreadChanged = result.draft.thread !== this.session.draft.thread;
    if (hasThreadChanged) this.follower.switchThread(result.draft.thread, result.run);
    this.session.draft = result.draft;
    if (result.run) this.follower.ownRuns.set(result.run.id, { text: '' });
    this.#view.showResult(result, hasThreadChanged);
    return result;
  }

  #askConfirmation(question: string, accept: () => unknown): void {
    this.#confirmation = { accept, approval: this.follower.approvals[0] };
    this.#view.print(styleLines('yellow', [`${question} [y/N]`]));
  }

  /** Cancels the admission or command in progress, or else the thread's open runs. Returns false if there is neither. */
  interrupt(): boolean {
    const { location, draft } = this.session;
    if (this.#taskController) this.#taskController.abort();
    else if (!draft.thread || !findFirstOpenRun(this.app, draft.thread)) return false;
    else cancelThreadRuns(this.app, location, draft.thread);
    return true;
  }

  /** Stops following the thread, and cancels this chat's open runs, so that none starts unattended. */
  close(): void {
    this.#taskController?.abort();
    cancelOpenRuns(this.app, [...this.follower.ownRuns.keys()]);
    this.follower.stop();
  }

  /** Any `input` other than the key of a choice denies the request, and is sent to the model as the reason. */
  async answerApproval(approval: Approval, input: string): Promise<void> {
    const decision = parseDecision(input, approval);
    const reason = decision ? undefined : input;
    try {
      await submitApprovalDecision(this.app, approval.id, {
        decision: decision ?? 'deny',
        reason,
        preview: approval.preview,
      });
    } catch (error) {
      if (reason) this.#view.restoreInput(reason);
      throw error;
    }
  }

  /** Returns false if there is no run to steer, or if `text` needs its own admission to send files or a command. */
  #steerActiveRun(text: string): boolean {
    const { thread, attachments, skills } = this.session.draft;
    const run = thread ? findFirstOpenRun(this.app, thread) : undefined;
    if (run?.status !== 'running' || run.kind !== 'prompt') return false;
    if (attachments?.length || skills?.length || parseSlashCommandName(text) || /(?:^|[\s(])@\S/.test(text))
      return false;
    try {
      steerRun(this.app, run.id, text);
      return true;
    } catch (error) {
      if (convertErrorToProblem(error).code === 'not_active') return false;
      this.#view.restoreInput(text);
      throw error;
    }
  }

  async #submitPrompt(prompt: string): Promise<void> {
    using _pause = this.follower.pause();
    const { location, draft } = this.session;
    const onComposed: AdmitOptions['onComposed'] = ({ setup, support, waybill }) =>
      this.#announceChanges([formatRunConfig(setup, support), ...waybill.remarks]);
    let run: Run;
    try {
      run = await this.runCancellable((signal) =>
        submitPrompt(this.app, location, { ...draft, prompt }, { signal, onComposed }),
      );
    } catch (error) {
      this.#view.restoreInput(prompt);
      throw error;
    }
    const { settings, limits, approvals, strict, attachments, skills } = draft;
    this.follower.ownRuns.set(run.id, { text: prompt, attachments, skills });
    if (run.thread !== draft.thread) this.follower.switchThread(run.thread, run);
    // Attachments and skills apply only to that run. Its pins and worktree are now stored with the thread.
    this.session.draft = { thread: run.thread, settings, limits, approvals, strict };
  }

  /** Prints the run configuration before a message is sent, omitting the lines that have not changed. */
  #announceChanges(lines: string[]): void {
    const changedLines = lines.filter((line) => !this.#announcedLines.includes(line));
    this.#view.print(styleLines('dim', changedLines));
    this.#announcedLines = lines;
  }
}
