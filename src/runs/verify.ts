import { createOperationError } from '../contracts/errors.ts';
import type { Verification } from '../contracts/records.ts';
import type { RunHost } from '../contracts/runner.ts';
import type { ChangeJournal } from './change-journal.ts';
import { createUntrustedNotice, formatExitStatus, runProjectCommand } from './project-commands.ts';
import type { RunRecorder } from './recorder.ts';
import type { RunContext } from './services.ts';
import { hasUnverifiedChanges, markWorkspaceVerified, setRunUnverified } from './verification-state.ts';

/**
 * Runs the project's `verify` command if the run may have changed files. If only earlier runs left unverified changes,
 * a retry or a workflow step runs it too, and any other run is labelled unverified. The evidence is the command's exit
 * code, not the model's reply.
 */
export async function verifyRun(
  recorder: RunRecorder,
  context: RunContext,
  host: RunHost,
  journal: ChangeJournal,
): Promise<void> {
  const { store, run } = recorder;
  const command = context.scope.settings.verify;
  if (!command) return;
  const recordStatus = (status: Verification['status'], exit_code: number | null = null, output?: string): void =>
    recorder.updateEvidence(() => ({
      verify: {
        command,
        status,
        exit_code,
        output: output === undefined ? null : store.bodies.put(run.thread, output),
      },
    }));

  const { evidence, mode } = store.runs.require(run.id);
  if (evidence.changed_files.length === 0 && !journal.isIncomplete) {
    // The run's changes cancelled out, or its only edit was not written.
    if (evidence.verify) {
      recorder.write(() => setRunUnverified(store, run, false));
      recorder.updateEvidence(() => ({ verify: null }));
    }
    if (!hasUnverifiedChanges(store, run.thread)) return;
    recordStatus('unverified');
    const continuesTask = run.source.type === 'automation' || store.runs.getAdmission(run).retries !== null;
    if (mode === 'read' || !continuesTask) return;
  }

  if (!context.isTrusted('verify')) {
    recordStatus('untrusted');
    return recorder.notice(createUntrustedNotice('verify', command));
  }
  const decision = await host.approve({ kind: 'verify', title: command, preview: command, command });
  if (decision !== 'approved') recordStatus('denied');
  if (decision === 'unanswered') {
    throw createOperationError(
      'approval_needed',
      `The changes were made but not verified, because no user was available to approve: ${command}`,
      'Use --mode auto, or add that command to allow_commands in config.toml.',
    );
  }
  if (decision !== 'approved') return;

  recorder.publish({ type: 'notice', notice: { code: 'verifying', message: `Verifying: ${command}` } });
  const { exit_code, output } = await runProjectCommand(command, context, host.signal).finally(() => journal.close());
  recorder.write(() => {
    recordStatus(exit_code === 0 ? 'passed' : 'failed', exit_code, output);
    if (exit_code === 0) markWorkspaceVerified(store, run.thread);
  });
  if (exit_code !== 0)
    throw createOperationError('verify_failed', `The verify command ${formatExitStatus(exit_code)}: ${command}`);
}
