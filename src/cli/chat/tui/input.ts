import { styleLines } from '../../style.ts';
import { isCommandInput, resolveCommandAlias } from '../../../contracts/ui/slash-aliases.ts';
import type { Chat, InputOptions } from '../chat.ts';
import type { ChatView } from '../view.ts';
import { createUserBlock } from './blocks.ts';
import { findCommandPicker } from './dialogs/command-pickers.ts';
import { formatChatHelp } from './help.ts';
import { appendHistory } from './history.ts';
import type { MessageQueue } from './message-queue.ts';
import { createFuzzyFinder, Picker, type PickerOptions } from './dialogs/picker.ts';
import type { Screen } from './screen.ts';

const MAX_HISTORY_MESSAGES = 100_000;

interface InputContext extends Pick<ChatView, 'print' | 'restoreInput'> {
  chat: Chat;
  screen: Screen;
  queue: MessageQueue;
}

/** Handles the commands that need a terminal, and passes any other `text` to the chat. */
export async function handleTerminalInput(context: InputContext, text: string, options?: InputOptions): Promise<void> {
  const { chat, screen } = context;
  const input = resolveCommandAlias(text.trim());
  if (input === '/queue') return manageQueue(context);
  if (input === '/history') return appendHistory(chat, screen.transcript, MAX_HISTORY_MESSAGES);
  const picker = await findCommandPicker(chat, input);
  const line = picker ? await pickValue(screen, picker) : text;
  if (line === undefined) return;
  if (!picker && isCommandInput(input)) screen.transcript.append(createUserBlock(text));
  await chat.handleInput(line, options);
  if (input === '/help') context.print(styleLines(null, formatChatHelp()));
}

function pickValue(screen: Screen, options: PickerOptions): Promise<string | undefined> {
  return screen.showDialog<string>((close) => new Picker(options, close));
}

async function manageQueue(context: InputContext): Promise<void> {
  const { screen, queue } = context;
  queue.reload();
  const runs = queue.queuedRuns;
  if (runs.length === 0) return context.print(styleLines('dim', ['No message is queued.']));
  const items = runs.map(({ id, prompt, number }) => ({ value: id, label: prompt, description: `run ${number}` }));
  const runId = await pickValue(screen, { title: 'Queued messages', findItems: createFuzzyFinder(items) });
  const run = runs.find(({ id }) => id === runId);
  if (!run) return;
  const actions = [
    { value: 'edit', label: 'Edit', description: 'Move it back to the editor' },
    { value: 'drop', label: 'Drop', description: 'Do not send it' },
  ];
  const action = await pickValue(screen, { title: `Run ${run.number}`, findItems: createFuzzyFinder(actions) });
  if (!action) return;
  const text = queue.withdrawRun(run, { forEditing: action === 'edit' });
  if (action === 'edit') context.restoreInput(text);
  else context.print(styleLines('dim', [`Dropped run ${run.number}.`]));
}
