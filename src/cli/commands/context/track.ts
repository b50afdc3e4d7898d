import { formatPathList } from '../../../app/format/run.ts';
import { trackFiles, untrackFiles } from '../../../app/context/tracking.ts';
import { loadProjectSettings } from '../../../config/project.ts';
import type { Cli } from '../../cli.ts';

export async function handleTrack(
  cli: Cli,
  rawSelectors: string[],
  options: { forceFull?: boolean; autoAggregate?: boolean },
): Promise<void> {
  const flags = { force_full: options.forceFull, auto_aggregate: options.autoAggregate };
  await printTrackingResult(cli, 'Tracked', await trackFiles(cli.app, cli.location, rawSelectors, flags));
}

export async function handleUntrack(cli: Cli, rawSelectors: string[]): Promise<void> {
  await printTrackingResult(cli, 'Untracked', await untrackFiles(cli.app, cli.location, rawSelectors));
}

async function printTrackingResult(cli: Cli, label: string, paths: string[]): Promise<void> {
  const { tracked_files } = await loadProjectSettings(cli.location.workspace);
  cli.printResult({ tracked_files }, formatPathList(`${label} in .waybill/project.toml`, paths));
}
