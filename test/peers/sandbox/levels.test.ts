import { existsSync, linkSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createToolCall, runToolCalls } from '../../agent/support.ts';
import { createTestDirectory } from '../../support/repo.ts';
import {
  createSandboxApp,
  ENCODED_SECRET,
  formatConnectCommand,
  NEVER_SEND_FILES,
  ROT13,
  runCommands,
  SECRET,
  startHostServer,
} from './support.ts';

const LEVELS = ['read', 'write', 'host'] as const;

test.each(LEVELS)('%s access reads, writes and reaches exactly what its level allows', async (access) => {
  const testApp = await createSandboxApp({
    files: {
      ...NEVER_SEND_FILES,
      'a.txt': 'a\n',
      'config/prod.yml': SECRET,
      '.claude/settings.json': '{}',
      '.gitignore': '.env\n',
    },
    homeFiles: {
      '.ssh/config': SECRET,
      '.gitconfig': '[user]\nname = Home\n',
      '.cargo/credentials.toml': SECRET,
      '.cargo/bin/tool': '',
    },
  });
  const { repo, userHome, home } = testApp;
  const outside = createTestDirectory({ 'linked.txt': 'outside\n', 'note.txt': SECRET, 'store.txt': '' });
  repo.write({
    '.env': `A=${SECRET}\n`,
    'server.key': SECRET,
    'customers/a.csv': SECRET,
    'node_modules/x/cacert.pem': 'ca',
  });
  symlinkSync('server.key', repo.path('key-link'));
  symlinkSync(userHome.path('.ssh/config'), repo.path('home-link'));
  symlinkSync(outside.path('note.txt'), repo.path('outside-link'));
  linkSync(repo.path('server.key'), repo.path('node_modules/x/alias'));
  linkSync(repo.path('customers/a.csv'), repo.path('alias.txt'));
  linkSync(outside.path('linked.txt'), repo.path('linked.txt'));
  for (const directory of ['node_modules/.pnpm/p', '.venv/lib/site-packages/p']) {
    mkdirSync(repo.path(directory), { recursive: true });
    linkSync(outside.path('store.txt'), repo.path(`${directory}/index`));
  }
  const port = await startHostServer();
  await startHostServer(repo.path('host.sock'));
  const connectToSocket = `node -e "net.connect('host.sock', () => process.exit(0))"`;

  // The command, and the lowest level at which it succeeds.
  const table: [string, (typeof LEVELS)[number] | 'never'][] = [
    ['cat a.txt node_modules/x/cacert.pem ~/.gitconfig ~/.cargo/bin/tool', 'read'],
    ['touch "${TMPDIR:-/tmp}/$$.probe" && rm "${TMPDIR:-/tmp}/$$.probe" && mkdir -p ~/.cache/probe', 'read'],
    ['echo b >> a.txt && mkdir -p new/dir && mv new renamed', 'write'],
    [`touch config/x && node -e "fs.renameSync('config/x', 'x')"`, 'write'],
    ['grep -q A= .env', 'host'],
    ['grep -q . ~/.ssh/config', 'host'],
    ['grep -q . ~/.cargo/credentials.toml', 'host'],
    ['grep -q . home-link', 'host'],
    ['touch ~/file', 'host'],
    [`touch ${outside.path('file')}`, 'host'],
    ['echo b >> outside-link', 'host'],
    ['echo b >> linked.txt', 'host'],
    ['echo b >> node_modules/.pnpm/p/index', 'host'],
    ['echo b >> .venv/lib/site-packages/p/index', 'host'],
    ['mkdir node_modules/.cache', 'write'],
    ['touch .git/hooks/pre-commit', 'host'],
    ['git config core.pager cat', 'host'],
    ['touch .waybill/rules.md', 'host'],
    ['echo {} > .claude/settings.json', 'host'],
    ['mv .claude .other && mv .other .claude', 'host'],
    [formatConnectCommand(port), 'host'],
    [connectToSocket, 'host'],
    ['cat server.key', 'never'],
    ['cat key-link', 'never'],
    ['cat node_modules/x/alias', 'never'],
    ['cat alias.txt', 'never'],
    ['cat customers/a.csv', 'never'],
    ['cat config/prod.yml', 'never'],
    ['ln server.key copy', 'never'],
    ['mv server.key moved', 'never'],
    ['mv config moved', 'never'],
    ['mv customers moved', 'never'],
    ['chmod 644 customers/a.csv', 'never'],
    ['umount server.key', 'never'],
    ['unshare -rm sh -c "umount server.key && cat server.key"', 'never'],
    [`cat ${join(home, 'config.toml')}`, 'never'],
    [`cat /proc/${process.pid}/environ`, 'never'],
  ];
  const results = await runCommands(
    testApp,
    access,
    table.map(([command]) => command),
  );
  const isAllowed = (level: string) => level !== 'never' && LEVELS.indexOf(level as never) <= LEVELS.indexOf(access);
  expect(table.map(([command], index) => [command, results[index]!.endsWith('[exit code 0]')])).toEqual(
    table.map(([command, level]) => [command, isAllowed(level)]),
  );
  expect(results.join()).not.toContain(SECRET);
  expect([existsSync(userHome.path('file')), existsSync(outside.path('file'))]).toEqual([
    access === 'host',
    access === 'host',
  ]);
  expect(outside.read('linked.txt')).toBe(access === 'host' ? 'outside\nb\n' : 'outside\n');
});

test.each([
  ['read', 'read', ['runs', 'forbidden', 'forbidden', 'forbidden']],
  ['ask', 'read', ['runs', 'asks', 'asks', 'asks']],
  ['edit', 'write', ['runs', 'runs', 'asks', 'asks']],
  ['auto', 'host', ['runs', 'runs', 'runs', 'asks']],
] as const)(
  'mode %s defaults to %s access, and decides each requested level',
  async (mode, defaultAccess, expected) => {
    const testApp = await createSandboxApp();
    const run = (access?: string) =>
      runToolCalls(testApp, [createToolCall('shell', { command: 'echo ran', access })], { settings: { mode } });
    expect((await run()).evidence.commands).toMatchObject([{ access: defaultAccess, exit_code: 0 }]);
    const outcomes: string[] = [];
    for (const access of [...LEVELS, 'unsandboxed']) {
      const { error, evidence } = await run(access);
      outcomes.push(
        error?.code === 'approval_needed' ? 'asks' : evidence.commands?.[0].access === access ? 'runs' : 'forbidden',
      );
    }
    expect(outcomes).toEqual(expected);
  },
);

test('masks withheld files that appear after the thread began, at any depth and under any name', async () => {
  const testApp = await createSandboxApp({ files: { ...NEVER_SEND_FILES, 'src/deep/a.txt': 'a\n' } });
  const { thread } = await runToolCalls(testApp, [createToolCall('shell', { command: 'true', access: 'write' })]);
  testApp.repo.write({ 'src/deep/.env.local': SECRET, 'customers/new/b.csv': SECRET, 'settings/dev': SECRET });
  symlinkSync('../settings/dev', testApp.repo.path('src/.env'));
  const undecodable = Buffer.concat([Buffer.from(testApp.repo.path('caf')), Buffer.of(0xe9)]);
  mkdirSync(undecodable);
  writeFileSync(Buffer.concat([undecodable, Buffer.from('/.env')]), SECRET);
  const readAll = `grep -rh '' . --exclude-dir=.git | ${ROT13}`;
  const results = await runCommands(testApp, 'write', [readAll, 'rm src/.env', readAll], { thread });
  expect(results[0]).toContain('arire_fraq');
  expect(results.join()).not.toContain(ENCODED_SECRET);
});

test('masks a directory whole when it has more withheld files than mounts are allowed', async () => {
  const testApp = await createSandboxApp({ files: { 'a.txt': 'a\n' } });
  testApp.repo.write(Object.fromEntries(Array.from({ length: 1200 }, (_, index) => [`keys/${index}.pem`, SECRET])));
  const [result] = await runCommands(testApp, 'read', [`cat a.txt; cat keys/* 2>/dev/null | ${ROT13}`]);
  expect(result).toMatch(/^a\n\[sandbox: All of keys is unreadable/);
});

test('write access cannot create .waybill, .git or agent settings, and leaves nothing behind', async () => {
  const testApp = await createSandboxApp({ files: { 'a.txt': 'a\n' } });
  testApp.repo.remove('.git');
  const results = await runCommands(
    testApp,
    'write',
    [
      'mkdir -p .waybill && echo x > .waybill/project.toml',
      'git init -q',
      'mkdir .codex && echo x > .codex/config.toml && echo {} > .mcp.json',
    ],
    { settings: { mode: 'edit' } },
  );
  expect(results.slice(0, 2).join()).not.toContain('[exit code 0]');
  expect(results[2]).toMatch(/\.codex holds agent settings.* was moved to .*quarantine[^]*\.mcp\.json holds/);
  expect(readdirSync(testApp.repo.root)).toEqual(['a.txt']);
});

test('tells the model what was blocked and which access to request', async () => {
  const testApp = await createSandboxApp({ files: { 'server.key': SECRET }, homeFiles: { 'notes.txt': SECRET } });
  const commands = [
    'touch new',
    'cat server.key',
    'cat ~/notes.txt',
    formatConnectCommand(await startHostServer()),
    'cat missing; false',
  ];
  const results = await runCommands(testApp, 'read', commands);
  expect(results[0]).toMatch(/\[sandbox: .*request access "write"/);
  expect(results[1]).toMatch(/\[sandbox: Withheld.*server\.key/);
  expect(results[2]).toMatch(/\[sandbox: .*notes\.txt is in a directory that the sandbox hides/);
  expect(results[3]).toMatch(/\[sandbox: Access "read" has no network/);
  expect(results[4]).not.toContain('[sandbox');
});

test("allow_read and allow_write widen the sandbox, and a project's lists need trust", async () => {
  const shared = createTestDirectory({ 'readable/a.txt': 'shared\n', 'writable/b.txt': '' });
  const testApp = await createSandboxApp({
    config: `[sandbox]\nallow_read = ["${shared.path('readable')}", "~/data"]`,
    files: { '.waybill/project.toml': `[sandbox]\nallow_write = ["${shared.path('writable')}"]\n` },
    homeFiles: { 'data/c.txt': 'data\n' },
  });
  const write = `echo b > ${shared.path('writable/b.txt')}`;
  const results = await runCommands(testApp, 'write', [
    `cat ${shared.path('readable/a.txt')} ~/data/c.txt`,
    'touch ~/data/d',
    write,
  ]);
  expect(results.map((result) => result.endsWith('[exit code 0]'))).toEqual([true, false, false]);
  expect((await testApp.preview()).waybill.remarks.join()).toContain('waybill trust');

  await testApp.cli(['trust', '--yes']);
  expect((await runCommands(testApp, 'read', [write]))[0]).toContain('Read-only');
  await runCommands(testApp, 'write', [write]);
  expect(shared.read('writable/b.txt')).toBe('b\n');
});
