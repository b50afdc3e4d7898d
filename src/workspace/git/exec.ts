import { spawn } from 'node:child_process';
import { SAFE_WORKING_DIRECTORY } from '../../util/installation.ts';
import { getErrorCode, createOperationError } from '../../contracts/errors.ts';
import type { Env } from '../../contracts/settings.ts';
import { omitInheritedGitEnv } from '../../process/git-env.ts';
import { findGitExecutable } from '../../process/git-executable.ts';
import { decodeRawPath } from '../fs/raw-path.ts';

export interface GitOptions {
  input?: Uint8Array | string;
  /** Added to this process's environment. */
  env?: Env;
  signal?: AbortSignal;
  /** Runs the repository's hooks. Only for a command that the user requested. */
  hooks?: boolean;
  /** Receives the standard error of a command that succeeded. */
  onWarnings?(text: string): void;
}

const NO_SIDE_EFFECT_ARGS = ['--no-optional-locks', '-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];

/**
 * Runs git in `root` and returns its standard output. Throws `git_failed` with git's standard error, or `git_missing`.
 */
export async function runGit(root: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { code, stdout, stderr } = await tryRunGit(root, args, options);
  if (code === 0) {
    options.onWarnings?.(stderr);
    return stdout;
  }
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  throw createOperationError('git_failed', `git ${command} failed in ${root}: ${stderr.trim() || `exit code ${code}`}`);
}

/** Runs a git command that prints one line, such as an object ID, and returns that line. */
export async function readGitLine(root: string, args: string[], options?: GitOptions): Promise<string> {
  return (await runGit(root, args, options)).toString().trimEnd();
}

/** Runs a git command whose `args` include `-z`, and returns its NUL-separated records. */
export async function readGitRecords(root: string, args: string[], options?: GitOptions): Promise<string[]> {
  return decodeRawPath(await runGit(root, args, options))
    .split('\0')
    .slice(0, -1);
}

/** Runs git without throwing on a nonzero exit code, for commands that report their result through it. */
export function tryRunGit(
  root: string,
  args: string[],
  options: GitOptions = {},
): Promise<{ code: number | null; stdout: Buffer; stderr: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn(
      findGitExecutable(root, { ...process.env, ...options.env }),
      ['-C', root, ...(options.hooks ? [] : NO_SIDE_EFFECT_ARGS), ...args],
      {
        cwd: SAFE_WORKING_DIRECTORY,
        env: { ...omitInheritedGitEnv(process.env), GIT_TERMINAL_PROMPT: '0', ...options.env },
        signal: options.signal,
        windowsHide: true,
      },
    );
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    child.on('error', (error) =>
      reject(
        getErrorCode(error) === 'ENOENT'
          ? createOperationError('git_missing', 'git is not on PATH.', 'Install git.')
          : error,
      ),
    );
    child.on('close', (code) =>
      resolve({ code, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
    // If git fails before reading its input, it closes the pipe. The exit code reports that failure.
    child.stdin.on('error', () => {});
    child.stdin.end(options.input);
  });
}
