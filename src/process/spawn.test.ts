import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { buildChildEnv, findExecutable, isProcessAlive, spawnProcessGroup } from './spawn.ts';

const spawnOptions = { cwd: process.cwd(), env: process.env };
const IGNORE_SIGTERM_SCRIPT = `process.on('SIGTERM', () => {}); console.log(process.pid); setInterval(() => {}, 1000);`;

async function spawnAndReadPid(args: string[]) {
  const group = spawnProcessGroup([process.execPath, ...args], spawnOptions);
  const [line] = await once(group.child.stdout!, 'data');
  return { ...group, pid: Number(String(line)) };
}

it('removes secret variables and preserves the rest of the environment', () => {
  const preserved = {
    PATH: '/bin',
    HOME: '/h',
    SSH_AUTH_SOCK: '/s',
    GITHUB_TOKEN: 'g',
    WAYBILL_HOME: '/w',
    OLLAMA_HOST: 'h',
    CODEX_HOME: '/c',
    GIT_AUTHOR_NAME: 'A',
  };
  const secret =
    'ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY OLLAMA_API_KEY CODEX_API_KEY CLAUDE_CODE_OAUTH_TOKEN WAYBILL_UI_SECRET LOCAL_KEY GIT_DIR';
  const env = { ...preserved, ...Object.fromEntries(secret.split(' ').map((name) => [name, 'k'])), UNSET: undefined };
  expect(buildChildEnv(env, { secretNames: ['LOCAL_KEY'] })).toStrictEqual(preserved);
  expect(buildChildEnv(env, { secretNames: ['LOCAL_KEY'], pass: ['OPENAI_API_KEY'] })).toEqual({
    ...preserved,
    OPENAI_API_KEY: 'k',
  });
});

it.concurrent('kills a grandchild that has its own process group and ignores SIGTERM', async ({ expect }) => {
  const parent = `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(IGNORE_SIGTERM_SCRIPT)}], { detached: true, stdio: 'inherit' })`;
  const { child, stop, pid } = await spawnAndReadPid(['-e', parent]);
  expect(isProcessAlive(pid)).toBe(true);
  await stop();
  expect([isProcessAlive(child.pid!), isProcessAlive(pid)]).toEqual([false, false]);
});

it.concurrent('kills the process group when its owner is killed with SIGKILL', async ({ expect }) => {
  const module = JSON.stringify(fileURLToPath(new URL('spawn.ts', import.meta.url)));
  const command = JSON.stringify([process.execPath, '-e', IGNORE_SIGTERM_SCRIPT]);
  const owner = `require(${module}).spawnProcessGroup(${command}, { cwd: '.', env: process.env }).child.stdout.pipe(process.stdout)`;
  const { child, pid } = await spawnAndReadPid(['-e', owner]);
  expect(isProcessAlive(pid)).toBe(true);
  child.kill('SIGKILL');
  await expect.poll(() => isProcessAlive(pid)).toBe(false);
});

it('emits an error on the child process for a missing program', async () => {
  const { child, stop } = spawnProcessGroup(['waybill-no-such-program'], spawnOptions);
  expect((await once(child, 'error'))[0]).toMatchObject({ code: 'ENOENT' });
  await stop();
});

it('finds only executable files on PATH', () => {
  const directory = createTestDirectory({ 'a/tool': '', 'b/tool/x': '', 'c/tool': '' });
  chmodSync(directory.path('c/tool'), 0o755);
  const PATH = ['a', 'b', 'c'].map(directory.path).join(delimiter);
  expect(findExecutable('tool', { PATH })).toBe(directory.path('c/tool'));
  expect(findExecutable(directory.path('c/tool'), {})).toBe(directory.path('c/tool'));
  expect(findExecutable('other', { PATH })).toBeNull();
});
