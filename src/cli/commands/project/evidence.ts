import { getProjectLocation } from '../../../app/project/location.ts';
import { buildEvidenceReport } from '../../../app/project/report.ts';
import { writeAtomic } from '../../../util/atomic-write.ts';
import type { Cli } from '../../cli.ts';
import { resolveOutputPath } from '../../output-file.ts';

export async function handleEvidenceReport(
  cli: Cli,
  options: { output: string; project?: string; force?: boolean },
): Promise<void> {
  const data = await buildEvidenceReport(
    cli.app,
    (options.project ? getProjectLocation(cli.app, options.project) : cli.location).project,
  );
  writeAtomic(resolveOutputPath(cli, options.output, 'report', options.force), `${JSON.stringify(data, null, 2)}\n`);
  cli.printResult(data, [`Wrote ${options.output}. It holds only numbers, and was sent nowhere.`]);
}
