import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createToolCall, runToolCalls } from '../../agent/support.ts';
import { createTestDirectory } from '../../support/repo.ts';
import { installCondaPeer } from '../install.ts';
import {
  answerNextApproval,
  createSandboxApp,
  formatConnectCommand,
  formatFetchCommand,
  runCommands,
  SECRET,
  startHostServer,
} from './support.ts';

const NODE_PROJECT = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test && mkdir -p out && date > out/tested" } }\n',
  'sum.js': 'export const sum = (a, b) => a - b;\n',
  'sum.test.js': `import assert from 'node:assert';\nimport { sum } from './sum.js';\nassert.equal(sum(1, 2), 4);\n`,
  '.gitignore': 'out\n.env\n',
};
const createShellCall = (command: string, options = {}) => createToolCall('shell', { command, ...options });
const createFixCalls = (testOptions: object) => [
  createShellCall('ls && git status && git log --oneline | head'),
  createShellCall('git diff HEAD; grep -rn sum --include=*.js .'),
  createToolCall('edit', { path: 'sum.js', old: 'a - b', new: 'a + b' }),
  createToolCall('edit', { path: 'sum.test.js', old: '4', new: '3' }),
  createShellCall('npm test', testOptions),
  createShellCall('npm test -- 2>&1'),
];

test('an ordinary fix takes no approval in mode edit', async () => {
  const testApp = await createSandboxApp({ files: { ...NODE_PROJECT, '.env': `A=${SECRET}\n` } });
  const run = await runToolCalls(testApp, createFixCalls({}), { settings: { mode: 'edit' } });
  expect(run.evidence.approvals).toEqual([]);
  expect(run.evidence.commands).toMatchObject(Array(4).fill({ access: 'write', exit_code: 0 }));
});

test('in mode ask it takes one approval for each edit and one for the tests, whose prefix covers only its level', async () => {
  const testApp = await createSandboxApp({ files: NODE_PROJECT });
  testApp.model.reply(...createFixCalls({ access: 'write' }).map((call) => ({ calls: [call] })));
  const started = await testApp.start('Fix it.', { approvals: 'wait' });
  for (const decision of ['approve', 'approve', 'allow_prefix'] as const)
    await answerNextApproval(testApp, { decision });
  const { evidence, thread } = await testApp.finish(started);
  expect(evidence.approvals.map(({ kind }) => kind)).toEqual(['edit', 'edit', 'shell']);
  expect(evidence.commands.map(({ access, exit_code }) => `${access} ${exit_code}`)).toEqual([
    'read 0',
    'read 0',
    'write 0',
    'write 0',
  ]);

  const hostRun = await runToolCalls(testApp, [createShellCall('npm test', { access: 'host' })], {
    thread,
    settings: { mode: 'ask' },
  });
  expect(hostRun.error.code).toBe('approval_needed');
});

test('an exact entry of allow_commands runs with host access, and a pattern with write access', async () => {
  const testApp = await createSandboxApp({
    config: 'allow_commands = ["echo exact", "touch *", { command = "git tag *", access = "host" }]',
  });
  const calls = ['echo exact', 'echo exact more', 'touch a', 'git tag v1', 'git tag v2 && touch b'].map((command) =>
    createShellCall(command),
  );
  const { evidence } = await runToolCalls(testApp, [calls], { settings: { mode: 'ask' } });
  expect(evidence.commands.map(({ access }) => access)).toEqual(['host', 'read', 'write', 'host', 'write']);
});

describe('toolchains under the home directory', () => {
  const projects = {
    go: {
      spec: 'go-nocgo',
      files: {
        'go.mod': 'module example.invalid/m\n\ngo 1.21\n',
        'main.go': 'package main\n\nfunc main() {}\n',
        'main_test.go': 'package main\n\nimport "testing"\n\nfunc TestMain(t *testing.T) { main() }\n',
      },
      command: 'go build -o app . && go test ./...',
    },
    rust: {
      spec: 'rust',
      files: {
        'Cargo.toml': '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
        'src/lib.rs': '#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n',
      },
      command: 'cargo build && cargo test',
    },
    python: {
      spec: 'python',
      files: {
        'test_m.py':
          'import multiprocessing, unittest\n\nclass T(unittest.TestCase):\n    def test_pool(self):\n        with multiprocessing.Pool(1) as pool:\n            self.assertEqual(pool.map(abs, [-1]), [1])\n',
      },
      command: 'python3 -m venv .venv && .venv/bin/python -m unittest && .venv/bin/pip --version',
    },
  };
  test.each(Object.entries(projects))(
    '%s builds and tests in a checkout and in a worktree',
    { timeout: 1_200_000 },
    async (name, { spec, files, command }) => {
      // The peers are installed under the real home directory, which the sandbox hides like the scratch one.
      const PATH = `${installCondaPeer(`sandbox-${name}`, spec)}${delimiter}${process.env.PATH}`;
      const testApp = await createSandboxApp({ files, env: { PATH } });
      for (const worktree of [true, false])
        expect((await runCommands(testApp, 'write', [`${command} && ${command}`], { worktree }))[0]).toMatch(
          /\[exit code 0]$/,
        );
    },
  );

  test('node runs from a version manager in a worktree', async () => {
    const userHome = createTestDirectory({ '.nvm/versions/node/v26/bin/.keep': '', '.npmrc': `token=${SECRET}` });
    const bin = userHome.path('.nvm/versions/node/v26/bin');
    cpSync(process.execPath, join(bin, 'node'));
    const testApp = await createSandboxApp({
      files: { ...NODE_PROJECT, 'sum.test.js': '' },
      env: { HOME: userHome.root, PATH: `${bin}${delimiter}${process.env.PATH}` },
    });
    const [result] = await runCommands(
      testApp,
      'write',
      ['node -p process.execPath && npm install && npm test && test ! -e ~/.npmrc'],
      { worktree: true },
    );
    expect(result).toMatch(/^\S+\.nvm\/versions[^]*\[exit code 0]$/);
  });
});

describe('the network', () => {
  const SERVER_COMMAND = `node -e "http.createServer((q, r) => { console.log('served', q.url); r.end('dev') }).listen(4173, '127.0.0.1', () => console.log('ready'))"`;

  test('a background server is reached by later commands with write access, in later runs, until it is stopped', async () => {
    const testApp = await createSandboxApp();
    const start = await runToolCalls(testApp, [
      createShellCall(SERVER_COMMAND, { access: 'write', background: true, timeout_s: 60 }),
    ]);
    const { thread } = start;
    const [{ id }] = start.evidence.commands;
    expect(start.results).toEqual([`ready\n[running in the background as ${id}]`]);
    const { results } = await runToolCalls(
      testApp,
      [
        createShellCall(formatFetchCommand('http://127.0.0.1:4173/page'), { access: 'write' }),
        createShellCall(formatConnectCommand(4173), { access: 'read' }),
        createToolCall('shell_output', { id, stop: true }),
        createShellCall(formatConnectCommand(4173), { access: 'write' }),
      ],
      { thread },
    );
    expect(results[0]).toBe('200 dev\n[exit code 0]');
    expect(results[2]).toBe('1\tready\n2\tserved /page\n[stopped; 2 lines]');
    for (const result of [results[1], results[3]]) expect(result).toContain('Connection refused');
  });

  test('write access reaches the allowed hosts only, and the model is told which was refused', async () => {
    const [allowedPort, otherPort] = [await startHostServer(), await startHostServer()];
    const testApp = await createSandboxApp({ config: `[sandbox]\nallow_domains = ["127.0.0.1:${allowedPort}"]` });
    const fetchThroughProxy = (port: number) =>
      `NO_PROXY= no_proxy= ${formatFetchCommand(`http://127.0.0.1:${port}/`)}`;
    const results = await runCommands(testApp, 'write', [
      formatFetchCommand(`http://127.0.0.1:${allowedPort}/`),
      fetchThroughProxy(allowedPort),
      fetchThroughProxy(otherPort),
      formatConnectCommand(otherPort),
    ]);
    for (const result of results.slice(0, 2)) expect(result).toContain('200 pong');
    expect(results[2]).toContain(`Blocked 127.0.0.1:${otherPort}: not in sandbox.allow_domains`);
    expect(results[3]).toContain('Connection refused');
    expect((await runCommands(testApp, 'read', [formatConnectCommand(allowedPort)]))[0]).toContain(
      'Connection refused',
    );
  });
});

describe('background commands', () => {
  test('one is stopped when a withheld file appears that its sandbox does not mask', async () => {
    const testApp = await createSandboxApp();
    const { evidence, thread } = await runToolCalls(testApp, [
      createShellCall('echo up; sleep 600', { access: 'write', background: true }),
    ]);
    testApp.repo.write({ '.env': SECRET });
    const { results } = await runToolCalls(testApp, [createToolCall('shell_output', { id: evidence.commands[0].id })], {
      thread,
    });
    expect(results[0]).toMatch(/does not mask the new withheld content in \.env[^]*\[stopped; /);
  });

  test('a stop gives the command time to clean up', async () => {
    const testApp = await createSandboxApp();
    const command = `trap 'sleep 0.2; echo cleaned; exit' TERM; sleep 600 & wait`;
    const { results } = await runToolCalls(testApp, [createShellCall(command, { access: 'write', timeout_s: 1 })]);
    expect(results[0]).toMatch(/cleaned\n\[stopped after 1 s]$/);
  });

  test.each(['write', 'host'])('nothing of a command with %s access outlives a killed Waybill', async (access) => {
    const testApp = await createSandboxApp({ files: { 'server.key': SECRET } });
    const seconds = `600.${process.pid}${Date.now()}`;
    const countSleepers = () =>
      readdirSync('/proc').filter((pid) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
        } catch {
          return false;
        }
      }).length;
    testApp.model.reply({
      calls: [
        createShellCall(`echo up; env -i setsid sleep ${seconds} & sleep 600`, { access, background: true }),
        createShellCall(`git status; setsid sleep ${seconds} & sleep 600`, { access }),
      ],
    });
    const { child } = testApp.spawn(['run', '--mode', 'auto', 'Go.']);
    await expect.poll(countSleepers, { timeout: 60_000 }).toBe(2);
    child.kill('SIGKILL');
    await expect.poll(countSleepers, { timeout: 30_000 }).toBe(0);
    const listSessions = () => readdirSync(join(testApp.home, 'sandbox')).filter((name) => name !== 'placeholders');
    await expect.poll(listSessions, { timeout: 30_000 }).toEqual([]);
    expect(readdirSync(testApp.repo.root)).toEqual(['.git', 'server.key']);
    expect(testApp.repo.git('ls-files', '-v')).toBe('H server.key\n');
    expect((await testApp.cli(['jobs', '--json'])).json).toEqual({ commands: [] });
  });
});

test('doctor reports the sandbox, and the waybill has no remark about it', async () => {
  const testApp = await createSandboxApp();
  expect((await testApp.preview()).waybill.remarks).toEqual([]);
  expect((await testApp.cli(['doctor'])).stdout).toMatch(/sandbox .*bwrap confines/);
});
