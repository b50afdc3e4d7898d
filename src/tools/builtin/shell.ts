import * as v from 'valibot';
import { ACCESS_LEVELS, type CommandResult, formatCommandStatus } from '../../contracts/commands.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { truncateOutput } from '../../process/truncate-output.ts';
import { defineTool, withDescription, requireApproval, positiveInteger, type Tool } from '../tool.ts';

const DEFAULT_TIMEOUT_SECONDS = 120;
const DEFAULT_BACKGROUND_WAIT_SECONDS = 3;
export const MAX_TIMEOUT_SECONDS: number = LIMITS.commandTimeoutMs / 1000;
const MAX_TITLE_CHARS = 120;

export const shellTool: Tool = defineTool({
  name: 'shell',
  description:
    `Run a ${process.platform === 'win32' ? 'cmd.exe' : 'bash'} command in the project's root, with no input. ` +
    'Each call is a new shell, and what it starts ends with it. Use the file tools for files.',
  input: {
    command: v.pipe(v.string(), v.minLength(1)),
    access: v.optional(
      withDescription(
        v.picklist(ACCESS_LEVELS),
        'Sandbox level. read: no writes or network. write: the workspace except .git, and localhost. host: also .git, home ' +
          'and network. unsandboxed: last resort. Default: the highest that needs no approval',
      ),
    ),
    background: v.optional(withDescription(v.boolean(), 'Keep a server or watcher running; see shell_output')),
    timeout_s: v.optional(
      withDescription(positiveInteger, `Default ${DEFAULT_TIMEOUT_SECONDS}, at most ${MAX_TIMEOUT_SECONDS}`),
    ),
  },
  async run({ command, access: requestedAccess, background = false, timeout_s }, { host }) {
    const title = formatCommandTitle(command);
    const access = await host.shell.resolveAccess(command, requestedAccess);
    const approvalTitle = `${background ? 'Run in the background' : 'Run'}: ${title}`;
    await requireApproval(host, { kind: 'shell', title: approvalTitle, preview: command, command, access });
    // A background command changes files after this call has returned, which the journal must expect.
    if (background) await host.waitForSnapshot();

    const defaultSeconds = background ? DEFAULT_BACKGROUND_WAIT_SECONDS : DEFAULT_TIMEOUT_SECONDS;
    const timeoutSeconds = Math.min(timeout_s ?? defaultSeconds, MAX_TIMEOUT_SECONDS);
    const result = await host.shell.runCommand({
      command,
      title,
      access: access ?? 'unsandboxed',
      background,
      timeoutMs: timeoutSeconds * 1000,
    });
    const { id, status, exit_code } = result.record;
    const output = result.output.trimEnd();
    const statusText =
      status === 'timed_out'
        ? `stopped after ${timeoutSeconds} s`
        : status === 'running'
          ? `running in the background as ${id}`
          : formatCommandStatus(result.record);
    const text = truncateOutput(output && `${output}\n`, {
      remedy: `shell_output can page and search the whole output of ${id}.`,
      suffix: [...formatSandboxNotes(result), `[${statusText}]`].join('\n'),
    });
    return { text, failed: status !== 'running' && exit_code !== 0, command: id };
  },
});

export function formatSandboxNotes({ notes }: CommandResult): string[] {
  return notes.map((note) => `[sandbox: ${note}]`);
}

/**
 * Formats a truncated title. An approval record must contain no file content, and a long command may include a whole
 * file as a heredoc.
 */
function formatCommandTitle(command: string): string {
  const [line = ''] = command.trim().split('\n', 1);
  const start = Array.from(line.slice(0, 2 * MAX_TITLE_CHARS))
    .slice(0, MAX_TITLE_CHARS)
    .join('');
  return `${start}${start === command.trim() ? '' : ' …'}`;
}
