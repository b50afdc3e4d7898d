import { formatProblem, formatRunConfig } from '../../../app/format/waybill.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import { addPins } from '../../../app/context/pins/pins.ts';
import { NO_MODEL_BLOCKER } from '../../../app/admission/run-config.ts';
import { createThread, loadRunConfig } from '../../../app/threads/threads.ts';
import { findClosestMatch } from '../../../util/closest-match.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import type { Command } from 'commander';
import type { Cli } from '../../cli.ts';
import type { RunOptions } from '../../definitions/shared.ts';
import { buildDraft } from '../../draft.ts';
import { printLines } from '../../output.ts';

export async function handleChat(cli: Cli, options: RunOptions, command: Command): Promise<void> {
  const [commandName] = command.args;
  if (commandName !== undefined) throw createUnknownCommandError(commandName, command);
  if (cli.json)
    throw createUsageError('bad_usage', 'The chat does not support --json.', 'Use: waybill run PROMPT --json');
  assertNotInsideRun(cli.env, 'Opening the chat');
  const app = cli.open({ resident: true });
  const { location } = cli;
  const { pins, ...draft } = buildDraft(cli, options);
  const runConfig = await loadRunConfig(app, location, draft);
  if (pins) await addPins(app, { location, thread: (draft.thread ??= createThread(app, location).id) }, pins);

  const greeting = [
    `Waybill · ${location.project.name}${options.thread || options.continue ? ` · thread ${draft.thread}` : ''}`,
    runConfig.runner ? formatRunConfig(runConfig, null) : formatProblem(NO_MODEL_BLOCKER),
  ];
  const session = { location, draft };
  if (process.stdin.isTTY && process.stdout.isTTY && cli.env.TERM !== 'dumb') {
    const { TerminalChat } = await import('../../chat/tui/terminal-chat.ts');
    await new TerminalChat(app, session, greeting, runConfig).run();
  } else await (await import('../../chat/plain-chat.ts')).runPlainChat(app, session, greeting);
  if (session.draft.thread) printLines([`Go on later with: waybill --thread ${session.draft.thread}`]);
}

/**
 * Creates the error for an unknown command. The chat is the default command, so it receives a mistyped name as an
 * argument.
 */
function createUnknownCommandError(commandName: string, command: Command): Error {
  const suggestion = findClosestMatch(commandName, command.parent?.commands.map((sibling) => sibling.name()) ?? []);
  return createUsageError(
    'bad_usage',
    `There is no command "${commandName}".`,
    suggestion ? `Did you mean: waybill ${suggestion}` : 'To send a message: waybill run PROMPT',
  );
}
