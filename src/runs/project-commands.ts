import type { ErrorCode } from '../contracts/error-codes/index.ts';
import { createOperationError } from '../contracts/errors.ts';
import type { RunRecorder } from './recorder.ts';
import type { CommandContext, RunContext } from './services.ts';

export const TRUST_REMEDY = 'Review and allow it with: waybill trust';

/** Runs the project's `setup` command once in a new worktree. */
export async function runWorktreeSetup(
  recorder: Pick<RunRecorder, 'store' | 'notice' | 'write'> & { run: { thread: string } },
  context: CommandContext,
  signal: AbortSignal,
): Promise<void> {
  const { store, run } = recorder;
  const { worktree } = store.threads.require(run.thread);
  const command = context.scope.settings.setup;
  if (!command || !worktree || worktree.prepared) return;
  if (!context.isTrusted('setup')) return recorder.notice(createUntrustedNotice('setup', command));

  recorder.notice({ code: 'setup', message: `Setting the worktree up: ${command}` });
  const { exit_code, output } = await runProjectCommand(command, context, signal);
  if (exit_code !== 0) {
    throw createOperationError(
      'setup_failed',
      `The setup command ${formatExitStatus(exit_code)}: ${command}\n${output.slice(-2000)}`.trimEnd(),
    );
  }
  recorder.write(() =>
    store.threads.update(run.thread, { worktree: { ...worktree, prepared: true, prepared_at: Date.now() } }),
  );
}

/** Runs a project command in the workspace, without provider keys, and masks credentials in its output. */
export async function runProjectCommand(
  command: string,
  context: Pick<RunContext, 'executeCommand'>,
  signal: AbortSignal,
): Promise<{ exit_code: number | null; output: string }> {
  const { exit_code, output } = await context.executeCommand(command, { signal });
  signal.throwIfAborted();
  return { exit_code, output };
}

export function createUntrustedNotice(
  name: string,
  command: string,
): { code: ErrorCode; message: string; remedy: string } {
  return {
    code: 'untrusted',
    message: `The project's ${name} command is not trusted, so it did not run: ${command}`,
    remedy: TRUST_REMEDY,
  };
}

export function formatExitStatus(code: number | null): string {
  return code === null ? 'was terminated before it finished' : `exited with code ${code}`;
}
