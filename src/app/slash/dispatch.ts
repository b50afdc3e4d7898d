import { findClosestMatch } from '../../util/closest-match.ts';
import { createUsageError } from '../../contracts/errors.ts';
import {
  isSlashCommandName,
  SLASH_COMMANDS,
  type SlashCommand,
  type SlashCommandName,
  parseSlashCommandName,
} from '../../contracts/ui/slash.ts';
import { isCommandLine } from '../../contracts/ui/git-actions.ts';
import type { App } from '../app.ts';
import { formatTable } from '../format/table.ts';
import { createThread } from '../threads/threads.ts';
import * as context from './context-commands.ts';
import * as history from './history-commands.ts';
import { jobs } from './job-commands.ts';
import { parseSlashArguments } from './parse.ts';
import { formatPromptCommands } from './prompt-commands.ts';
import type { SlashCall, SlashSession, SlashHandler, SlashResult } from './session.ts';
import * as settings from './setting-commands.ts';

const HANDLERS: Record<SlashCommandName, SlashHandler> = {
  ...context,
  ...history,
  ...settings,
  jobs,
  new: history.startNewThread,
  review: async (call) => (await import('./git-commands.ts')).review(call),
  commit: async (call) => (await import('./git-commands.ts')).commit(call),
  suggest: async (call) => (await import('./suggest-command.ts')).suggest(call),
  help,
};

/** Executes the slash command in `line`, which is never sent to a model. */
export async function runSlashCommand(app: App, session: SlashSession, line: string): Promise<SlashResult> {
  if (isCommandLine(line)) return (await import('./user-command.ts')).runUserCommand(app, session, line);
  const name = parseSlashCommandName(line) ?? '';
  if (!isSlashCommandName(name)) {
    const closestName = findClosestMatch(name, Object.keys(SLASH_COMMANDS));
    throw createUsageError(
      'unknown_command',
      `There is no command /${name}.`,
      closestName ? `Did you mean /${closestName}?` : 'See: /help',
    );
  }
  const command: SlashCommand = SLASH_COMMANDS[name];
  const rest = line
    .trim()
    .slice(name.length + 1)
    .trim();
  if (rest && !command.usage) throw createUsageError('bad_usage', `/${name} takes no arguments.`);
  const parsed = ['note', 'suggest', 'review', 'commit'].includes(name)
    ? { words: [], flags: new Map() }
    : parseSlashArguments(rest, command.flags ?? []);

  let createdThreadId: string | undefined;
  const getOrCreateThread = (): string =>
    session.draft.thread ?? (createdThreadId ??= createThread(app, session.location).id);
  try {
    const { draft = session.draft, ...result } = await HANDLERS[name]({
      ...session,
      ...parsed,
      app,
      rawArguments: rest,
      ensureThread: getOrCreateThread,
    });
    return { lines: [], ...result, draft: createdThreadId ? { ...draft, thread: createdThreadId } : draft };
  } catch (error) {
    if (createdThreadId) app.store.threads.delete(createdThreadId, () => undefined);
    throw error;
  }
}

async function help({ app, location, draft }: SlashCall): Promise<Partial<SlashResult>> {
  const rows = Object.entries(SLASH_COMMANDS).map(([name, { usage, summary }]) => [
    `/${name} ${usage}`.trim(),
    summary,
  ]);
  return {
    lines: [
      ...formatTable(rows),
      '@path attaches a file to one message.',
      '!COMMAND runs a command yourself, and !+COMMAND also attaches its output.',
      ...(await formatPromptCommands(app, location, draft.thread)),
    ],
  };
}
