import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Env } from '../../../contracts/settings.ts';
import type { CommandWrapper } from '../policy.ts';

const NO_SIDE_EFFECT_ARGUMENTS = [
  '--no-optional-locks',
  '--no-replace-objects',
  '-c',
  'core.fsmonitor=false',
  '-c',
  'core.hooksPath=/dev/null',
];

/** Runs git under `wrapper`, if there is one, and returns its standard output. Throws with its error message. */
export async function runWrappedGit(
  git: string,
  args: string[],
  options: { cwd: string; env: Env; wrapper?: CommandWrapper; input?: string | Buffer; signal?: AbortSignal },
): Promise<Buffer> {
  const { cwd, env, wrapper, input, signal } = options;
  const [program, ...programArguments] = [...(wrapper?.argv ?? []), git, ...NO_SIDE_EFFECT_ARGUMENTS, ...args];
  const descriptors = (wrapper?.inputFiles ?? []).map((path) => openSync(path, 'r'));
  const child = spawn(program!, programArguments, {
    cwd,
    env,
    signal,
    stdio: ['pipe', 'pipe', 'pipe', ...descriptors],
  });
  descriptors.forEach((descriptor) => closeSync(descriptor));
  // The exit code reports a git that failed before it read its input.
  child.stdin!.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    buffer(child.stdout!),
    buffer(child.stderr!),
    once(child, 'close'),
  ]);
  if (code === 0) return stdout;
  throw new Error(stderr.toString().trim().split('\n').at(-1) || `git exited with code ${code}`);
}

/** Returns the files that git reads its configuration from, and the directory of its hooks if that is configured. */
export async function findGitConfigPaths(
  git: string,
  options: { cwd: string; env: Env; home: string },
): Promise<{ files: string[]; hooksDirectory?: string }> {
  const { cwd, env, home } = options;
  const configDirectory = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git');
  const files = ['ignore', 'attributes'].map((name) => join(configDirectory, name));
  let hooksDirectory: string | undefined;
  const listing = await runWrappedGit(git, ['config', '-z', '--list', '--show-origin'], options).catch(() => '');
  for (const [, origin, key, value = ''] of listing.toString().matchAll(/file:([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)) {
    const file = resolve(cwd, origin!);
    const resolveValue = (base: string): string =>
      resolve(
        base,
        value.replace(/^~(?=\/)/, () => home),
      );
    files.push(file);
    if (key === 'core.excludesfile' || key === 'core.attributesfile') files.push(resolveValue(cwd));
    if (key === 'include.path') files.push(resolveValue(dirname(file)));
    if (key === 'core.hookspath') hooksDirectory = resolveValue(cwd);
  }
  return { files: [...new Set(files)], hooksDirectory };
}
