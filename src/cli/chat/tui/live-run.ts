import { formatAccess } from '../../../contracts/commands.ts';
import type { Message } from '../../../contracts/messages.ts';
import type { Approval, Run } from '../../../contracts/records.ts';
import { escapeSingleLine } from '../../../contracts/text/escape.ts';
import type { RunUpdate } from '../../../runs/follow.ts';
import { formatApprovalPreview } from '../../approval.ts';
import { styleLines } from '../../style.ts';
import type { Chat } from '../chat.ts';
import { formatUpdateRows } from '../update-rows.ts';
import { formatRunOrigin } from '../view.ts';
import { createReasoningBlock, createUserBlock, formatCallHeading } from './blocks.ts';
import { Reply } from './reply.ts';
import { MessageWriter } from './message-writer.ts';
import { accent, dim } from './theme.ts';
import { fitRow, type Transcript } from './transcript.ts';

const MAX_LIVE_LINES = 5;
const MAX_OUTPUT_TAIL_CHARS = 4000;

/** The unfinished parts of one run. Each part moves to the transcript when it is complete. */
export class LiveRun {
  readonly run: Run;
  readonly openedAt: number = Date.now();
  readonly #chat: Chat;
  readonly #transcript: Transcript;
  readonly #writer: MessageWriter;
  /** The end of each running command's output, by command id. */
  readonly #outputTails = new Map<string, string>();
  #reply: Reply | undefined;
  #reasoning = '';
  #hasSeenPrompt = false;
  #previewedApproval: Approval | undefined;

  constructor(chat: Chat, transcript: Transcript, run: Run, typedText: string | undefined) {
    this.run = run;
    this.#chat = chat;
    this.#transcript = transcript;
    this.#writer = new MessageWriter(transcript);
    const origin = typedText === undefined ? formatRunOrigin(run) : undefined;
    if (run.kind === 'prompt') transcript.append(createUserBlock(typedText || run.prompt, origin));
  }

  get activityLabel(): string {
    if (this.run.kind === 'compact') return 'Compacting';
    return this.#reasoning ? 'Thinking' : 'Working';
  }

  update(update: RunUpdate): void {
    if (update.type === 'reasoning') this.#reasoning += update.text;
    else if (update.type === 'text') {
      if (this.#reasoning) this.flush();
      (this.#reply ??= new Reply()).appendText(update.text);
    } else if (update.type === 'message') this.#addMessage(update.message);
    else if (update.type === 'command') this.#writer.commands.set(update.command.id, update.command);
    else if (update.type === 'output') {
      const output = (this.#outputTails.get(update.command) ?? '') + update.text;
      this.#outputTails.set(update.command, output.slice(-MAX_OUTPUT_TAIL_CHARS));
    } else {
      if (update.type === 'notice' && update.notice.code === 'retry') this.#reasoning = '';
      if (update.type !== 'notice') this.flush();
      const rows = formatUpdateRows(this.#chat.app, this.run, update);
      this.#transcript.appendRows(update.type === 'ended' && rows.length > 0 ? ['', ...rows] : rows);
      if (update.type === 'approval') this.#previewApproval();
    }
  }

  /** Moves the streamed reply and reasoning to the transcript. */
  flush(): void {
    if (this.#reply) this.#transcript.append(this.#reply.render);
    if (this.#reasoning.trim()) this.#transcript.append(createReasoningBlock(this.#reasoning));
    this.#reply = undefined;
    this.#reasoning = '';
  }

  render(width: number): string[] {
    const runningCommands = [...this.#writer.commands.values()].filter(
      ({ status, background }) => status === 'running' && !background,
    );
    const calls = [...this.#writer.pendingCalls.values()].filter(
      ({ name }) => name !== 'shell' || runningCommands.length === 0,
    );
    const rows = [
      ...formatTail(this.#reasoning, this.#transcript.isExpanded ? MAX_LIVE_LINES : 1),
      ...runningCommands.flatMap(({ id, title, access }) => [
        `${accent('•')} shell ${dim(`(${formatAccess(access)})`)} ${escapeSingleLine(title)}`,
        ...formatTail(this.#outputTails.get(id) ?? '', MAX_LIVE_LINES),
      ]),
      ...calls.slice(0, MAX_LIVE_LINES).map((call) => formatCallHeading(call, 'dim')),
    ];
    return [
      ...(this.#reply?.render(width, false) ?? []),
      ...(rows.length > 0 ? ['', ...rows.map((row) => fitRow(row, width))] : []),
    ];
  }

  #addMessage(message: Message): void {
    if (message.role === 'user' && !this.#hasSeenPrompt) this.#hasSeenPrompt = true;
    else if (message.role === 'assistant') {
      this.flush();
      this.#writer.registerCalls(message);
    } else {
      this.flush();
      this.#writer.writeMessage(message);
    }
  }

  /** Prints the whole preview of the approval that the user is now asked about. A preview is never folded. */
  #previewApproval(): void {
    const [approval] = this.#chat.follower.approvals;
    if (!approval || approval === this.#previewedApproval) return;
    this.#previewedApproval = approval;
    if (approval.kind === 'edit') this.#writer.hasPreviewedEdit = true;
    this.#transcript.appendRows(['', ...formatApprovalPreview(this.#chat.app, approval)]);
  }
}

function formatTail(text: string, lineCount: number): string[] {
  const tail = text.slice(-MAX_OUTPUT_TAIL_CHARS).trimEnd();
  const lines = tail === '' ? [] : tail.split('\n').slice(-lineCount);
  return styleLines(
    'dim',
    lines.map((line) => `    ${line.replaceAll('\t', '    ')}`),
  );
}
