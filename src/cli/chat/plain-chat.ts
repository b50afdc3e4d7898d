import { createInterface } from 'node:readline';
import type { App } from '../../app/app.ts';
import { formatMessages } from '../../app/format/lists.ts';
import type { SlashSession } from '../../app/slash/session.ts';
import { listRecentMessages } from '../../app/threads/thread-records.ts';
import type { Approval, Run } from '../../contracts/records.ts';
import { escapeControlCharacters } from '../../contracts/text/escape.ts';
import { waitUntil } from '../../util/wait.ts';
import { formatActivity } from '../activity.ts';
import { formatApprovalChoices, formatApprovalPreview, formatApprovalQuestion } from '../approval.ts';
import { printLines, writeStdout } from '../output.ts';
import { listenForSignals, STOP_SIGNALS } from '../stop-signal.ts';
import { styleLines } from '../style.ts';
import { Chat } from './chat.ts';
import { formatResultRows, formatUpdateRows } from './update-rows.ts';
import { type ChatView, formatRunOrigin, type RunView } from './view.ts';

const RECAP_MESSAGE_COUNT = 6;

/** Runs the chat without cursor control, for pipes and dumb terminals. Each input line is one message or command. */
export async function runPlainChat(app: App, session: SlashSession, greeting: string[]): Promise<void> {
  const isKeyboardInput = process.stdin.isTTY === true;
  let hasPartialLine = false;
  const print = (rows: string[]): void => {
    if (rows.length === 0) return;
    writeStdout(`${hasPartialLine ? '\n' : ''}${rows.join('\n')}\n`);
    hasPartialLine = false;
  };
  const showPrompt = (): void => void (isKeyboardInput && !chat.follower.isStopped && writeStdout('› '));

  function openRun(run: Run, typedText: string | undefined): RunView {
    let shownApproval: Approval | undefined;
    if (typedText === undefined && run.kind === 'prompt')
      print(styleLines('bold', [`${formatRunOrigin(run)} › ${run.prompt}`]));
    return {
      update(update) {
        if (update.type === 'text') {
          writeStdout(escapeControlCharacters(update.text));
          hasPartialLine = !update.text.endsWith('\n');
        }
        print(update.type === 'message' ? formatActivity(update.message) : formatUpdateRows(app, run, update));
        const [approval] = chat.follower.approvals;
        if (!approval || approval === shownApproval) return;
        shownApproval = approval;
        print([
          ...formatApprovalPreview(app, approval),
          ...formatApprovalChoices(approval),
          formatApprovalQuestion(approval),
        ]);
      },
      [Symbol.dispose]() {
        print(['']);
        showPrompt();
      },
    };
  }

  const view: ChatView = { print, openRun, showResult: (result) => print(formatResultRows(result)), restoreInput() {} };
  const chat = new Chat(app, session, view, greeting);
  const { thread } = session.draft;
  printLines([
    ...greeting,
    ...(thread ? formatMessages(listRecentMessages(app, thread, RECAP_MESSAGE_COUNT)) : []),
    '/help lists the commands, @path attaches a file, and Ctrl-D leaves.',
  ]);
  showPrompt();

  const input = createInterface({ input: process.stdin, terminal: false });
  input.on('line', (line) => {
    const [approval] = isKeyboardInput ? chat.follower.approvals : [];
    void chat.enqueueTask(() => chat.handleInput(line, { approval }));
    // With piped input, each line's run is displayed before the next line is handled.
    void chat.enqueueTask(() =>
      isKeyboardInput
        ? chat.follower.hasUnshownRun() || showPrompt()
        : waitUntil(() => !chat.follower.hasUnshownRun(), { source: app.events }),
    );
  });
  input.on('close', () => void chat.enqueueTask(() => chat.close()));
  using _listeners = listenForSignals(STOP_SIGNALS, () => chat.close());
  try {
    await chat.follower.follow();
  } finally {
    chat.close();
    input.close();
  }
}
