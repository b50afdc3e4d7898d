import { loadUserSettings } from '../../config/user.ts';
import { createUsageError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { runShellCommand } from '../../process/shell.ts';
import { buildChildEnv } from '../../process/spawn.ts';
import { formatExitStatus } from '../../runs/project-commands.ts';
import { createRedactor } from '../../secrets/redactor.ts';
import { getApiKeyVariables, getSecretVariables } from '../../secrets/variable-names.ts';
import type { App } from '../app.ts';
import { getSelectionLocations } from '../context/pins/pins.ts';
import { loadWorkspaceContext } from '../project/location.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import type { SlashResult, SlashSession } from './session.ts';

/**
 * Runs `!COMMAND` in the thread's workspace, without a sandbox or a model call. `!+COMMAND` also attaches the redacted
 * output to the draft.
 */
export async function runUserCommand(app: App, session: SlashSession, line: string): Promise<SlashResult> {
  assertNotInsideRun(app.env, 'Running a command as the user');
  const { location, draft, signal } = session;
  const [, attachFlag, command = ''] = /^!(\+?)\s*(.*)$/s.exec(line.trim()) ?? [];
  if (!command) throw createUsageError('bad_usage', 'A command must follow the !, as in: !git status');
  const { target } = getSelectionLocations(app, { location, thread: draft.thread });
  const [user, scope] = await Promise.all([loadUserSettings(app.env), loadWorkspaceContext(app, target)]);
  const { exit_code, timed_out, ...result } = await runShellCommand(command, {
    cwd: target.directory,
    env: buildChildEnv(app.env, { secretNames: getApiKeyVariables(user) }),
    signal,
    timeoutMs: LIMITS.commandTimeoutMs,
  });
  const redactor = createRedactor(app.env, getSecretVariables(user));
  const output = (await redactor.redactCommandOutput(scope, command, result.output)).trimEnd();
  const status = timed_out
    ? `The command exceeded the timeout of ${LIMITS.commandTimeoutMs / 60_000} minutes.`
    : `The command ${formatExitStatus(exit_code)}.`;
  const header = await redactor.withEnvFileSecrets(scope).redactText(`$ ${command}`);
  const attachment = { name: 'command-output.txt', text: `${[header, output, status].filter(Boolean).join('\n')}\n` };
  const lines = [...(output ? output.split('\n') : []), ...(exit_code === 0 && output ? [] : [status])];
  if (!attachFlag) return { lines, draft, shell: { command, exit_code, output, attachment } };
  const attachments = [...(draft.attachments ?? []), { name: attachment.name, bytes: Buffer.from(attachment.text) }];
  return { lines: [...lines, 'The output is attached to your next message.'], draft: { ...draft, attachments } };
}
