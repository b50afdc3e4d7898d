import { formatCommands, listCommands, readCommandOutput, stopProjectCommand } from '../../../app/threads/commands.ts';
import { requireThread } from '../../../app/project/location.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import type { Cli } from '../../cli.ts';

export async function handleJobs(
  cli: Cli,
  id: string | undefined,
  options: { thread?: string; stop?: boolean },
): Promise<void> {
  const { app, location } = cli;
  if (id === undefined) {
    if (options.stop)
      throw createUsageError('bad_usage', '--stop requires a command ID.', 'List them with: waybill jobs');
    const commands = listCommands(app, location, options.thread && requireThread(app, location, options.thread).id);
    return cli.printResult({ commands }, formatCommands(commands));
  }
  if (options.stop) {
    const command = await stopProjectCommand(app, location, id);
    return cli.printResult({ command }, formatCommands([command]));
  }
  const { command, output } = readCommandOutput(app, location, id);
  cli.printResult({ command, output }, output.trimEnd().split('\n'));
}
