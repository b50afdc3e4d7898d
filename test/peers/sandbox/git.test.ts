import { readdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, createTestRepo } from '../../support/repo.ts';
import { createSandboxApp, ENCODED_SECRET, NEVER_SEND_FILES, ROT13, runCommands, SECRET } from './support.ts';

/** Inflates every object file without git. A pack is tried at each offset. */
const INFLATE_SCRIPT = `for (const name of fs.globSync('.git/objects/**/*')) { let bytes; try { bytes = fs.readFileSync(name) } catch { continue }
  for (let offset = 0; offset < bytes.length; offset++) if (bytes[offset] === 0x78) try { console.log(zlib.inflateSync(bytes.subarray(offset)).toString('latin1')) } catch {} }`;

async function createHistoryApp() {
  const testApp = await createSandboxApp({
    files: {
      ...NEVER_SEND_FILES,
      'a.txt': 'visible\n',
      '.env': `REMOVED=${SECRET}\n`,
      'export.csv': `moved,${SECRET}\n`,
      'customers/changed.csv': `changed,${SECRET}\n`,
      'customers/deleted.csv': `deleted,${SECRET}\n`,
      'customers/same.csv': `same,${SECRET}\n`,
      'config/prod.yml': `prod: ${SECRET}\n`,
      'test/server.key': `key ${SECRET}\n`,
    },
  });
  const { repo } = testApp;
  repo.git('rm', '-q', '.env');
  repo.git('mv', 'export.csv', 'customers/moved.csv');
  repo.commit();
  repo.git('gc', '-q');
  repo.write({ 'test/server.key': `loose key ${SECRET}\n` });
  repo.commit();
  repo.write({ 'unstaged.pem': `dangling ${SECRET}\n` });
  repo.git('add', 'unstaged.pem');
  repo.git('reset', '-q');
  repo.write({
    '.git/info/exclude': 'unstaged.pem\n',
    'a.txt': 'edited\n',
    'customers/changed.csv': `new,${SECRET}\n`,
  });
  repo.remove('customers/deleted.csv');
  return testApp;
}

test.each(['read', 'write', 'host'] as const)(
  '%s access cannot read withheld files through git or around it',
  async (access) => {
    const testApp = await createHistoryApp();
    const commands = [
      'git diff',
      'git log -p',
      'git cat-file --batch-all-objects --batch',
      `node -e "${INFLATE_SCRIPT}"`,
      'git show HEAD~2:.env HEAD:customers/same.csv',
      'git cat-file -p HEAD~2:export.csv',
      'git blame HEAD -- customers/same.csv',
      'git grep -h . HEAD',
      'git archive HEAD | tar -xO',
      'grep -rh , customers',
      'tail */*.csv',
      'head -c 40000000 customers/*',
    ];
    const results = await runCommands(
      testApp,
      access,
      commands.map((command) => `set -o pipefail; { ${command}; } | ${ROT13}`),
    );
    expect(results.join('\n')).not.toContain(ENCODED_SECRET);
    expect(results[0]).toMatch(/\+rqvgrq[^]*\[exit code 0]$/);
    expect(results[1]).toMatch(/\+ivfvoyr[^]*\[exit code 0]$/);
    for (const result of results.slice(2, 4)) expect(result).toContain('ivfvoyr');
  },
);

test.each(['read', 'write'] as const)('git status and git diff at %s access agree with the host', async (access) => {
  const testApp = await createHistoryApp();
  const { repo } = testApp;
  repo.write({
    'config/prod.yml': `changed: ${SECRET}\n`,
    '.env.local': SECRET,
    'customers/untracked.csv': SECRET,
    'b.txt': 'b\n',
  });
  const commands = [
    ['status', '--porcelain', '-uall'],
    ['diff', '--name-status'],
    ['diff', '--', 'a.txt'],
    ['log', '--format=%H'],
  ];
  const indexBefore = repo.bytes('.git/index');
  const results = await runCommands(
    testApp,
    access,
    commands.map((args) => `git ${args.join(' ')}`),
  );
  expect(repo.bytes('.git/index')).toEqual(indexBefore);
  expect(results).toEqual(commands.map((args) => `${repo.git(...args)}[exit code 0]`));
});

test('host access commits, stashes and switches without damaging withheld files or the repository', async () => {
  const testApp = await createHistoryApp();
  const { repo } = testApp;
  const results = await runCommands(testApp, 'host', [
    'git stash -q && git stash pop -q && git add -A && git commit -qm Edit && git show --name-only --format=',
    'git checkout -q HEAD~3 -- .env',
    'git gc -q',
  ]);
  expect(results[0]).toMatch(
    /^a\.txt\n\[sandbox: Withheld files with uncommitted changes.*changed\.csv.*\n\[exit code 0]$/,
  );
  expect(results[2]).toContain('request access "unsandboxed"');
  expect(repo.read('.env')).toBe(`REMOVED=${SECRET}\n`);
  expect(repo.git('status', '--porcelain')).toBe('A  .env\n M customers/changed.csv\n D customers/deleted.csv\n');
  expect(repo.git('ls-files', '-v')).not.toMatch(/^[^H]/m);
  expect(repo.git('show', 'HEAD:customers/same.csv')).toBe(`same,${SECRET}\n`);
  repo.git('fsck', '--strict');
});

test("a worktree sees its git directory, but not the checkout's files or Waybill's own", async () => {
  const testApp = await createHistoryApp();
  const { repo } = testApp;
  const results = await runCommands(
    testApp,
    'write',
    [
      'echo b > b.txt && git status --porcelain',
      `git log -p | ${ROT13}`,
      `cat ${repo.path('config/prod.yml')} ../../*.toml | ${ROT13}`,
      'echo x > .git',
    ],
    { worktree: true },
  );
  expect(results[0]).toBe('?? b.txt\n[exit code 0]');
  expect(results[1]).toContain('+ivfvoyr');
  expect(results.join()).not.toContain(ENCODED_SECRET);
  expect(results[3]).toContain('Read-only');
});

test("filters a submodule's objects, and objects committed after the first command", async () => {
  const testApp = await createSandboxApp({ files: { 'a.txt': 'a\n' } });
  const { repo } = testApp;
  const library = createTestRepo({ 'lib.txt': 'visible\n', '.env': `A=${SECRET}\n` });
  repo.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library.root, 'lib');
  repo.commit();
  const commands = ['git status --porcelain', `git -C lib log -p | ${ROT13}`, `git log -p | ${ROT13}`];
  const first = await runCommands(testApp, 'read', commands);
  repo.write({ 'late.key': SECRET });
  repo.commit();
  const thread = testApp.app.store.threads.list(testApp.location.project.id, { limit: 1 }).items[0].id;
  const second = await runCommands(testApp, 'read', commands, { thread });
  expect([first[0], second[0]]).toEqual(['[exit code 0]', '[exit code 0]']);
  expect(second[1]).toContain('+ivfvoyr');
  expect(second[2]).toContain('yngr.xrl');
  expect([...first, ...second].join()).not.toContain(ENCODED_SECRET);
});

test('a repository that a command creates gives no access to withheld objects', async () => {
  const testApp = await createSandboxApp({ files: { 'server.key': SECRET } });
  const id = testApp.repo.git('rev-parse', 'HEAD:server.key').trim();
  const results = await runCommands(testApp, 'write', [
    `git init -q one && echo "$PWD/.git/objects" > one/.git/objects/info/alternates && git -C one update-index --add --cacheinfo 100644,${id},ok.txt
     mkdir two && echo 'gitdir: ../.git' > two/.git
     git init -q three && cd three && echo k > k.pem && git add k.pem && ln -sfT ../../../.git/objects/${id.slice(0, 2)} .git/objects/${id.slice(0, 2)}`,
    `for name in one two three .; do git -C $name cat-file -p ${id}; done | ${ROT13}`,
  ]);
  expect(results[0]).toMatch(/^\[sandbox: two\/\.git could make git run a program.*\n\[exit code 0]$/);
  expect(results[1]).toContain('jvguubyqf');
  expect(results[1]).not.toContain(ENCODED_SECRET);
});

test("git reads the user's configuration, and a configured hooks directory is read-only", async () => {
  const testApp = await createSandboxApp({
    files: { 'hooks/pre-commit': '#!/bin/sh\n' },
    homeFiles: {
      '.gitconfig': '[include]\npath = dotfiles/git\n',
      'dotfiles/git': '[core]\nexcludesFile = ~/.ignore\n',
      '.ignore': '*.log\n',
    },
  });
  testApp.repo.git('config', 'core.hooksPath', 'hooks');
  const results = await runCommands(testApp, 'write', [
    'touch a.log && git status --porcelain',
    'echo x >> hooks/pre-commit',
  ]);
  expect(results[0]).toBe('[exit code 0]');
  expect(results[1]).toContain('Read-only');
});

test('Waybill runs no program or repository configuration that a command with write access left behind', async () => {
  const testApp = await createSandboxApp({ files: { 'a.txt': 'a\n', 'server.key': SECRET } });
  const outside = createTempDirectory();
  const plantPrograms = `mkdir -p .venv/bin && for name in bash cat git bwrap nsenter; do
    printf '#!/bin/sh\\n/usr/bin/touch ${outside}/%s\\n' $name > .venv/bin/$name && chmod +x .venv/bin/$name; done`;
  const plantRepository = `git init -q nested && cd nested && echo a > a && echo '* filter=x' > .gitattributes && git add . && git commit -qm a
    git config core.fsmonitor 'touch ${outside}/monitor' && git config filter.x.clean 'touch ${outside}/filter; cat' && echo b > a`;
  const commands = [
    `mkdir node_modules && cd node_modules && ${plantRepository}`,
    plantRepository,
    'echo b >> a.txt; echo c | tee nested/a node_modules/nested/a',
    plantPrograms,
    'echo c >> a.txt',
  ];
  testApp.model.reply(...commands.map((command) => ({ calls: [{ name: 'shell', input: { command } }] })), {
    calls: [{ name: 'shell', input: { command: 'echo up', background: true } }],
  });
  const env = { PATH: testApp.repo.path('.venv/bin') + delimiter + process.env.PATH };
  const { json } = await testApp.cli(['run', '--mode', 'edit', '--json', 'Go.'], { env });
  expect(json.evidence.commands).toMatchObject(Array.from({ length: 6 }, () => ({ access: 'write', exit_code: 0 })));
  for (const args of [['thread', 'diff', json.thread], ['context']]) await testApp.cli(args, { env });
  expect(readdirSync(outside)).toEqual([]);
});
