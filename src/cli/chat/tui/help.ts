import { formatTable } from '../../../app/format/table.ts';
import { COMMAND_ALIASES } from '../../../contracts/ui/slash-aliases.ts';

/** The commands that exist only in the terminal chat. */
export const LOCAL_COMMANDS = {
  search: { summary: 'Find a thread by anything said in it, and resume it' },
  queue: { summary: 'Edit or drop a queued message' },
  history: { summary: "Show the thread's whole conversation" },
  exit: { summary: 'Leave the chat' },
} as const;

const KEYS = [
  ['Enter', 'Send the message, or steer the active run with it'],
  ['Tab', 'Complete a command or a path, or queue the message behind the active run'],
  ['Shift-Enter, Ctrl-J', 'Start a new line'],
  ['Up', 'Edit the last queued message, or recall an earlier one'],
  ['Esc', 'Interrupt the run'],
  ['Shift-Tab', 'Change the mode'],
  ['Ctrl-O', 'Expand or fold tool results and reasoning'],
  ['Ctrl-R', 'Search the threads'],
  ['Ctrl-D', 'Leave'],
];

export function formatChatHelp(): string[] {
  const commands = Object.entries(LOCAL_COMMANDS).map(([name, { summary }]) => [`/${name}`, summary]);
  const aliases = [...COMMAND_ALIASES].map(([alias, name]) => `/${alias} for /${name}`);
  return ['', 'In this chat:', ...formatTable([...commands, ...KEYS]), `You can also type ${aliases.join(', ')}.`];
}
