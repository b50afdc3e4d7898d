import { CommanderError } from 'commander';
import { explainStoreError } from '../app/recovery.ts';
import {
  EXIT_CODES,
  getErrorCode,
  createOperationError,
  createUsageError,
  convertErrorToProblem,
  WaybillError,
} from '../contracts/errors.ts';
import { Cli } from './cli.ts';
import { printJson, printToStderr } from './output.ts';
import { buildProgram } from './program.ts';

/** Runs one command line, and returns its exit code. */
export async function main(args: string[]): Promise<number> {
  process.stdout.on('error', (error) => {
    // A reader such as `head` may close the pipe early, and a run must still end cleanly.
    if (getErrorCode(error) === 'EPIPE' || process.exitCode) return;
    process.exitCode = EXIT_CODES.failed;
    printToStderr([`waybill: Cannot write to standard output: ${error.message}`]);
  });
  const cli = new Cli(process.env, args.includes('--json'));
  try {
    await buildProgram(cli, args[0]).parseAsync(args, { from: 'user' });
    return cli.exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    return reportError(cli, error);
  } finally {
    await cli.close();
  }
}

function reportError(cli: Cli, thrown: unknown): number {
  const error =
    thrown instanceof CommanderError
      ? toUsageError(thrown)
      : (explainStoreError(thrown, cli.home) ?? explainSystemError(thrown) ?? thrown);
  const problem = convertErrorToProblem(error);
  if (cli.json) printJson({ ...cli.failureFields, error: problem });
  else printToStderr([`waybill: ${problem.message}`, ...(problem.remedy ? [problem.remedy] : [])]);
  if (error instanceof WaybillError) return EXIT_CODES[error.kind];
  if (cli.env.WAYBILL_DEBUG) console.error(error);
  return EXIT_CODES.failed;
}

/** Wraps a system call error. Its message already names the cause and the path. */
function explainSystemError(error: unknown): WaybillError | undefined {
  return error instanceof Error && 'syscall' in error ? createOperationError('system_error', error.message) : undefined;
}

function toUsageError(error: CommanderError): WaybillError {
  const message =
    error.code === 'commander.help' ? 'This command needs a subcommand.' : error.message.replace(/^error: /, '');
  if (error.code === 'commander.unknownOption' && /^unknown option '[^']*\s/.test(message))
    return createUsageError('bad_usage', message, 'Put -- before a message or path that starts with a dash.');
  if (error.code === 'commander.excessArguments')
    return createUsageError('bad_usage', message, 'Put quotes around a message or path that has spaces.');
  return createUsageError('bad_usage', message, 'See: waybill --help');
}
