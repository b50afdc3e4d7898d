import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { getErrorMessage, type Problem } from '../../contracts/errors.ts';
import type { Env } from '../../contracts/settings.ts';
import { SAFE_WORKING_DIRECTORY } from '../../util/installation.ts';
import { findTrustedExecutable } from '../spawn.ts';
import { ISOLATION_ARGUMENTS } from './bubblewrap.ts';
import { isSeccompSupported } from './seccomp.ts';

const PROBE_TIMEOUT_MS = 10_000;
const SEATBELT_PROGRAM = '/usr/bin/sandbox-exec';
const INSTALL_REMEDY = 'Install the bubblewrap package, for example: sudo apt install bubblewrap';
const NAMESPACE_REMEDY =
  'Allow unprivileged user namespaces. Ubuntu 24.04 and later need an AppArmor profile for bwrap, and a container must permit them. See docs/sandbox.md.';

/** The sandbox's program, or why there is none. */
export type SandboxStatus = { program: string; problem?: undefined } | { program?: undefined; problem: Problem };

/** Only successes are remembered, so that a long-running process notices when the remedy has been applied. */
const workingPrograms = new Set<string>();

/** Tests the platform's sandbox by running a command in it. */
export async function probeSandbox(env: Env, workspace: string): Promise<SandboxStatus> {
  if (process.platform === 'darwin') {
    const args = ['-p', '(version 1)(allow default)', '/usr/bin/true'];
    return runProbe(SEATBELT_PROGRAM, args, 'Start Waybill outside any other sandbox.');
  }
  if (process.platform !== 'linux' || !isSeccompSupported()) {
    const remedy = 'Use macOS, or Linux or WSL 2 on x64 or arm64.';
    return createUnavailableStatus(`${process.platform} on ${process.arch} has no supported sandbox.`, remedy);
  }
  const program = findTrustedExecutable('bwrap', env, workspace);
  if (!program) return createUnavailableStatus('bwrap is not on PATH.', INSTALL_REMEDY);
  const mounts = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];
  return runProbe(
    program,
    [...ISOLATION_ARGUMENTS, '--unshare-net', ...mounts, '/bin/sh', '-c', ':'],
    NAMESPACE_REMEDY,
  );
}

export function createUnavailableStatus(message: string, remedy: string): SandboxStatus {
  return { problem: { code: 'no_sandbox', message, remedy } };
}

async function runProbe(program: string, args: string[], remedy: string): Promise<SandboxStatus> {
  try {
    if (!workingPrograms.has(program))
      await promisify(execFile)(program, args, { cwd: SAFE_WORKING_DIRECTORY, env: {}, timeout: PROBE_TIMEOUT_MS });
    workingPrograms.add(program);
    return { program };
  } catch (error) {
    const cause = (error as { stderr?: string }).stderr?.trim() || getErrorMessage(error);
    return createUnavailableStatus(`${program} cannot start a sandbox (${cause.split('\n', 1)[0]}).`, remedy);
  }
}
