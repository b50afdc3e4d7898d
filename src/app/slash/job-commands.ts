import { createUsageError } from '../../contracts/errors.ts';
import { formatCommands, listCommands, readCommandOutput, stopProjectCommand } from '../threads/commands.ts';
import type { SlashHandler } from './session.ts';

const MAX_SHOWN_LINES = 200;

export const jobs: SlashHandler = async ({ app, location, draft, words: [id], flags }) => {
  if (id === undefined) {
    if (flags.has('stop')) throw createUsageError('bad_usage', '/jobs --stop requires a command ID.');
    const commands = listCommands(app, location, draft.thread ?? undefined);
    return { lines: formatCommands(commands.filter((command) => command.background)) };
  }
  if (flags.has('stop')) return { lines: formatCommands([await stopProjectCommand(app, location, id)]) };
  const lines = readCommandOutput(app, location, id).output.trimEnd().split('\n');
  const header = `The last ${MAX_SHOWN_LINES} of ${lines.length} lines. For all of them: waybill jobs ${id}`;
  return { lines: lines.length > MAX_SHOWN_LINES ? [header, ...lines.slice(-MAX_SHOWN_LINES)] : lines };
};
