import { formatInstructions } from '../../../app/format/instructions.ts';
import { loadSelectionInstructions } from '../../../app/context/instructions.ts';
import type { Cli } from '../../cli.ts';

export async function handleInstructions(cli: Cli, options: { agent?: string }): Promise<void> {
  const report = await loadSelectionInstructions(
    cli.app,
    { location: cli.location },
    { agent: options.agent, folder: cli.location.directory },
  );
  cli.printResult(report, () => formatInstructions(report));
}
