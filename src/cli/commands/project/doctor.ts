import { formatTable } from '../../../app/format/table.ts';
import { runDiagnostics } from '../../../app/project/doctor.ts';
import { EXIT_CODES } from '../../../contracts/errors.ts';
import type { Cli } from '../../cli.ts';

export async function handleDoctor(cli: Cli): Promise<void> {
  const checks = await runDiagnostics(cli.env, () => ({ app: cli.app, place: cli.location }));
  const failed = checks.find(({ status }) => status === 'failed');
  if (failed) cli.exitCode = EXIT_CODES.failed;
  const rows = checks.flatMap(({ status, name, message, remedy }) => [
    [status, name, message],
    ...(remedy ? [['', '', remedy]] : []),
  ]);
  cli.printResult(
    { checks, ...(failed && { error: { code: 'check_failed', message: failed.message } }) },
    formatTable(rows),
  );
}
