import { isKeyRelease, type KeyId, matchesKey } from './library.ts';
import type { RunConfig } from '../../../app/admission/run-config.ts';
import type { App } from '../../../app/app.ts';
import type { SlashResult, SlashSession } from '../../../app/slash/session.ts';
import { listRecentPrompts } from '../../../app/threads/run-records.ts';
import type { CommitPreview } from '../../../contracts/ui/git-actions.ts';
import type { Run } from '../../../contracts/records.ts';
import { listenForSignals, STOP_SIGNALS } from '../../stop-signal.ts';
import { styleLines } from '../../style.ts';
import { Chat } from '../chat.ts';
import { formatResultRows } from '../update-rows.ts';
import type { ChatView, RunView } from '../view.ts';
import { ApprovalPrompt } from './dialogs/approval-prompt.ts';
import { ChatCompletions } from './completions.ts';
import { appendHistory, RESUMED_MESSAGE_COUNT } from './history.ts';
import { handleTerminalInput } from './input.ts';
import { LiveRun } from './live-run.ts';
import { MessageEditor } from './message-editor.ts';
import { MessageQueue } from './message-queue.ts';
import { ModeSwitch } from './mode-switch.ts';
import { loadMarkdown } from './reply.ts';
import { Screen } from './screen.ts';
import { StatusLine } from './status-line.ts';
import { accent, dim } from './theme.ts';
import { fitRow } from './transcript.ts';

const HISTORY_SIZE = 100;
const SPINNER = { frames: '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏', intervalMs: 120 };
const HINT = '/help lists the commands and keys, @ attaches a file, and Ctrl-D leaves.';

/** The chat on a terminal with cursor control. */
export class TerminalChat implements ChatView {
  readonly chat: Chat;
  readonly screen: Screen = new Screen();
  readonly editor: MessageEditor = new MessageEditor(this.screen.tui, (text) => this.#submit(text, { steer: true }));
  readonly queue: MessageQueue;
  readonly #status: StatusLine;
  readonly #modeSwitch: ModeSwitch;
  #liveRun: LiveRun | undefined;
  #approvalPrompt: ApprovalPrompt | undefined;
  #pendingInputCount = 0;
  #isExitPending = false;

  constructor(app: App, session: SlashSession, greeting: string[], runConfig: RunConfig) {
    this.chat = new Chat(app, session, this, greeting);
    this.queue = new MessageQueue(this.chat);
    this.#status = new StatusLine(this.chat, runConfig, () => this.screen.tui.requestRender());
    this.#modeSwitch = new ModeSwitch(this.chat, this.#status);
    this.editor.setAutocompleteProvider(new ChatCompletions(app, session));
    this.editor.onChange = () => this.#status.refreshIfStale();
    for (const text of listRecentPrompts(app, session.location.project.id, HISTORY_SIZE).toReversed())
      this.editor.addToHistory(text);
    this.screen.transcript.appendRows([...styleLines(null, greeting), dim(HINT)]);
    appendHistory(this.chat, this.screen.transcript, RESUMED_MESSAGE_COUNT);
  }

  /** Resolves when the user exits. */
  async run(): Promise<void> {
    const { screen, chat } = this;
    // Only a resumed conversation needs the Markdown parser before the first frame.
    if (chat.session.draft.thread) await loadMarkdown();
    using _listeners = listenForSignals(STOP_SIGNALS, () => chat.close());
    // After a hangup, reading the terminal or restoring its mode fails, and the run must still end cleanly.
    process.stdin.on('error', () => chat.follower.stop()).on('end', () => chat.follower.stop());
    screen.tui.addInputListener((data) => {
      if (screen.hasDialog || isKeyRelease(data) || !this.#handleKey(data)) return undefined;
      screen.tui.requestRender();
      return { consume: true };
    });
    screen.start(
      this.editor,
      (width) => this.#renderActivity(width),
      (width) => [
        ...this.#status.render(width, !this.#liveRun),
        ...(this.#isExitPending ? [fitRow(dim('  Press Ctrl-C again, or Ctrl-D, to leave.'), width)] : []),
      ],
    );
    try {
      screen.tui.renderNow();
      void this.#status.refresh();
      await chat.enqueueTask(loadMarkdown);
      await chat.follower.follow();
    } finally {
      this.#status.cancelRefresh();
      try {
        chat.close();
      } finally {
        await screen.close();
      }
      // Wait for the cancelled task, so that it does not use the store after the app has closed.
      await chat.enqueueTask(() => undefined);
    }
  }

  print(rows: string[]): void {
    this.screen.print(rows);
  }

  showResult(result: SlashResult, hasThreadChanged: boolean): void {
    if (!result.commit) this.print(formatResultRows(result));
    if (hasThreadChanged) appendHistory(this.chat, this.screen.transcript, RESUMED_MESSAGE_COUNT);
  }

  async editCommit(preview: CommitPreview): Promise<void> {
    await (await import('./dialogs/commit-dialog.ts')).runCommitDialog(this.chat, this.screen, preview);
  }

  openRun(run: Run, typedText: string | undefined): RunView {
    const { tui, transcript } = this.screen;
    transcript.trim();
    const liveRun = (this.#liveRun = new LiveRun(this.chat, transcript, run, typedText));
    const timer = setInterval(() => {
      this.queue.reload();
      if (!this.#approvalPrompt) tui.requestRender();
    }, SPINNER.intervalMs);
    return {
      update: (update) => {
        liveRun.update(update);
        if (update.type === 'message' || update.type === 'started') this.queue.reload();
        tui.requestRender();
      },
      [Symbol.dispose]: () => {
        clearInterval(timer);
        liveRun.flush();
        this.#liveRun = undefined;
        this.queue.reload();
        void this.#status.refresh();
      },
    };
  }

  restoreInput(text: string): void {
    this.editor.setMessage([text, this.editor.getMessage()].filter(Boolean).join('\n\n'));
    this.screen.tui.requestRender();
  }

  #submit(text: string, { steer }: { steer: boolean }): void {
    const approval = steer ? this.#approvalPrompt?.approval : undefined;
    if (text.length > 1) this.editor.addToHistory(text);
    this.#runTask(() => handleTerminalInput(this, text, { steer, approval }));
  }

  #runTask(task: () => unknown): void {
    this.#modeSwitch.applyPendingMode();
    this.#pendingInputCount++;
    void this.chat.enqueueTask(task).then(() => {
      this.#pendingInputCount--;
      if (this.chat.follower.isStopped) return;
      this.queue.reload();
      void this.#status.refresh();
    });
  }

  /** Returns true if `data` is a key of the chat, or false to pass it to the editor. */
  #handleKey(data: string): boolean {
    const isKey = (key: KeyId): boolean => matchesKey(data, key);
    const text = this.editor.getText();
    const wasExitPending = this.#isExitPending;
    this.#isExitPending = false;
    if (isKey('ctrl+c')) {
      if (this.#interrupt()) return true;
      if (text) this.editor.setText('');
      else if (wasExitPending) this.chat.close();
      else this.#isExitPending = true;
    } else if (isKey('ctrl+d') && !text) this.chat.close();
    else if (isKey('ctrl+o')) this.screen.transcript.toggleExpanded();
    else if (isKey('ctrl+z')) this.screen.suspend();
    else if (isKey('ctrl+r')) this.#runTask(() => handleTerminalInput(this, '/search'));
    else if (isKey('shift+tab')) this.#modeSwitch.selectNextMode();
    else if (this.editor.isShowingAutocomplete()) return false;
    else if (isKey('escape')) this.#interrupt();
    else if (this.#handleApprovalKey(data)) return true;
    else if (isKey('tab') && this.#liveRun && text.trim() && !/^[/!]|@\S*$/.test(text)) {
      this.#submit(this.editor.getMessage().trim(), { steer: false });
      this.editor.setText('');
    } else if (isKey('up') && !text && this.queue.ownRuns.length > 0) {
      const run = this.queue.ownRuns.at(-1)!;
      this.#runTask(() => this.restoreInput(this.queue.withdrawRun(run, { forEditing: true })));
    } else return false;
    return true;
  }

  #handleApprovalKey(data: string): boolean {
    const prompt = this.#approvalPrompt;
    const choice = prompt?.selectedChoice;
    if (!prompt || !choice || !matchesKey(data, 'enter')) return prompt?.moveSelection(data) ?? false;
    this.#runTask(() => this.chat.answerApproval(prompt.approval, choice.key));
    return true;
  }

  /** Cancels the open runs, and returns the user's queued messages to the editor. Returns false if none is open. */
  #interrupt(): boolean {
    this.queue.reload();
    for (const run of this.queue.ownRuns.toReversed())
      this.restoreInput(this.queue.withdrawRun(run, { forEditing: true }));
    return this.chat.interrupt();
  }

  #renderActivity(width: number): string[] {
    // The prompt is replaced while rendering, so that input only ever answers an approval that was displayed.
    const [approval] = this.chat.follower.approvals;
    if (approval !== this.#approvalPrompt?.approval) this.#approvalPrompt = approval && new ApprovalPrompt(approval);
    if (this.#approvalPrompt) return ['', ...this.#approvalPrompt.render(width), ...this.queue.render(width)];
    const liveRun = this.#liveRun;
    if (!liveRun)
      return this.#pendingInputCount > 0 && !this.screen.hasDialog
        ? ['', fitRow(dim('Preparing… Esc cancels'), width)]
        : [''];
    const elapsedMs = Math.max(0, Date.now() - (liveRun.run.started_at ?? liveRun.openedAt));
    const frame = SPINNER.frames.charAt(Math.floor(elapsedMs / SPINNER.intervalMs) % SPINNER.frames.length);
    const hint = `${Math.floor(elapsedMs / 1000)}s · Esc interrupts · Enter steers · Tab queues`;
    const activity = `${accent(frame)} ${liveRun.activityLabel}… ${dim(hint)}`;
    return [...liveRun.render(width), '', fitRow(activity, width), ...this.queue.render(width)];
  }
}
