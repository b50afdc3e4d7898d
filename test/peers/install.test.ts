// Installs Waybill as users do: from a tarball, a git URL or a fresh clone, outside this checkout.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { getLastRequest } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { findFreePort } from '../support/ports.ts';
import { createTestDirectory } from '../support/repo.ts';
import { installerEnv } from './install.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const NODE_DIRECTORY = dirname(process.execPath);
const BODY = 'BODY-THAT-A-SKELETON-LEAVES-OUT';
const FILES = {
  'a.ts': `export function fromScript() {\n  return '${BODY}';\n}\n`,
  'b.py': `def from_python():\n    return '${BODY}'\n`,
  'c.rs': `fn from_rust() -> &'static str {\n    "${BODY}"\n}\n`,
  'notes.md': 'PINNED-NOTES\n',
};
const execFileAsync = promisify(execFile);
const runGit = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' });

let scratchDirectory: string;
let originRepository: string;

/** Copies the checkout's current files into a new repository, so that no test touches its node_modules or dist. */
beforeAll(() => {
  scratchDirectory = realpathSync(mkdtempSync(join(tmpdir(), 'waybill install ')));
  originRepository = join(dirname(scratchDirectory), `waybill-origin-${scratchDirectory.slice(-6)}`);
  const listFilesArgs = ['-c', 'safe.directory=*', 'ls-files', '-zco', '--exclude-standard'];
  for (const path of runGit(CHECKOUT, ...listFilesArgs).split('\0'))
    if (path && existsSync(join(CHECKOUT, path))) cpSync(join(CHECKOUT, path), join(originRepository, path));
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Copy'],
  ])
    runGit(originRepository, ...args);
});

afterAll(() => {
  for (const directory of [scratchDirectory, originRepository])
    if (directory) rmSync(directory, { recursive: true, force: true });
});

describe('the tarball', () => {
  let packed: { filename: string; files: { path: string }[] };
  beforeAll(async () => {
    [packed] = JSON.parse(
      await runNpm(cloneRepository('packed'), ['pack', '--json', '--pack-destination', scratchDirectory]),
    );
  });

  test('contains the built program, its docs and its notices, and no sources, tests or local paths', () => {
    const paths = packed.files.map(({ path }) => path);
    const expectedPathPattern = /^(package\.json|LICENSE|README\.md|CHANGELOG\.md|(dist|docs|examples|schemas)\/.+)$/;
    expect(paths.filter((path) => !expectedPathPattern.test(path) || /\.(map|tsx?)$|\/\.built$/.test(path))).toEqual(
      [],
    );
    expect(paths).toEqual(expect.arrayContaining(['LICENSE', 'dist/waybill.js', 'dist/web/index.html']));
    const readPackedFile = (path: string) => readFileSync(join(scratchDirectory, 'packed', path), 'utf8');
    expect(paths.filter((path) => readPackedFile(path).includes(scratchDirectory))).toEqual([]);
    for (const name of ['commander', 'openai', '@anthropic-ai/sdk', '@google/genai', 'gpt-tokenizer', 'hono'])
      expect(readPackedFile('dist/NOTICES.txt')).toMatch(new RegExp(`^${name} \\d`, 'm'));
    for (const name of ['react', 'tailwindcss', 'highlight.js'])
      expect(readPackedFile('dist/web/NOTICES.txt')).toMatch(new RegExp(`^${name} \\d`, 'm'));
  });

  test('installs and works on Node 26', async () => {
    const prefix = join(scratchDirectory, 'global');
    await runNpm(scratchDirectory, [
      'install',
      '--global',
      '--prefix',
      prefix,
      join(scratchDirectory, packed.filename),
    ]);
    expectNothingBuilt(join(prefix, 'lib', 'node_modules', 'waybill', 'node_modules'));
    await expectInstallationWorks(join(prefix, 'bin'));
  });

  test('works without any install script having run', async () => {
    const prefix = join(scratchDirectory, 'no-scripts');
    await runNpm(scratchDirectory, [
      'install',
      '--global',
      '--prefix',
      prefix,
      '--ignore-scripts',
      join(scratchDirectory, packed.filename),
    ]);
    await expectInstallationWorks(join(prefix, 'bin'));
  });
});

// Without --install-links, npm symlinks its temporary clone into the global directory, replacing the files that it just
// unpacked there.
test('a git URL installs globally and works on Node 26', async () => {
  const prefix = join(scratchDirectory, 'from-git');
  await runNpm(scratchDirectory, [
    'install',
    '--global',
    '--install-links',
    '--prefix',
    prefix,
    `git+${pathToFileURL(originRepository)}`,
  ]);
  expectNothingBuilt(join(prefix, 'lib', 'node_modules'));
  await expectInstallationWorks(join(prefix, 'bin'));
});

test('a git URL installs into a project and works on Node 26', async () => {
  const { root } = createTestDirectory({ 'package.json': '{}' });
  await runNpm(root, ['install', `git+${pathToFileURL(originRepository)}`]);
  expectNothingBuilt(join(root, 'node_modules'));
  await expectInstallationWorks(join(root, 'node_modules', '.bin'));
});

test.each([
  ['npm install -g .', ['install', '--global', '.']],
  ['npm link', ['link']],
])('%s in a fresh clone puts waybill on PATH', async (_, args) => {
  const prefix = join(scratchDirectory, `by-${args[0]}`);
  mkdirSync(join(prefix, 'lib'), { recursive: true });
  await runNpm(cloneRepository(args[0]!), args, { npm_config_prefix: prefix });
  await expectInstallationWorks(join(prefix, 'bin'));
});

test('npm start sets a fresh clone up, and leaves it clean', async () => {
  const [directory, project] = [cloneRepository('start'), createTestDirectory(FILES)];
  const args = ['start', '--silent', '--', '-C', project.root, 'pack', 'notes.md'];
  expect(await runNpm(directory, args, { WAYBILL_HOME: join(scratchDirectory, 'home') })).toContain('PINNED-NOTES');
  expect(runGit(directory, 'status', '--short')).toBe('');
});

test('npm test sets a fresh clone up', async () => {
  const output = await runNpm(cloneRepository('test'), ['test', '--', 'src/util/closest-match.test.ts'], {
    NO_COLOR: '1',
  });
  expect(output).toMatch(/Test Files +1 passed/);
});

function cloneRepository(name: string): string {
  runGit(scratchDirectory, 'clone', '-q', originRepository, name);
  return join(scratchDirectory, name);
}

/** Runs the npm of the current Node, where any attempt to compile fails. What an outer npm or test run has set is left out. */
async function runNpm(cwd: string, args: string[], extraEnv: NodeJS.ProcessEnv = {}): Promise<string> {
  const inheritedVariablePattern =
    /^(npm_(package|lifecycle|command|config_(local_prefix|ignore_scripts))|INIT_CWD|VITEST|NODE_ENV$)/;
  const directories = (installerEnv.PATH ?? '')
    .split(delimiter)
    .filter((directory) => !directory.includes('node_modules'));
  const env = {
    ...Object.fromEntries(Object.entries(installerEnv).filter(([name]) => !inheritedVariablePattern.test(name))),
    ...Object.fromEntries(['CC', 'CXX', 'MAKE', 'npm_config_node_gyp'].map((name) => [name, '/nothing-may-compile'])),
    PATH: [NODE_DIRECTORY, ...directories].join(delimiter),
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_prefer_offline: 'true',
    ...extraEnv,
  };
  return (await execFileAsync('npm', args, { cwd, env })).stdout;
}

/** Asserts that no package under `modules` has an install script or a locally compiled addon. */
function expectNothingBuilt(modules: string): void {
  const manifests = readdirSync(modules, { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('package.json'),
  );
  const scripts = manifests.flatMap((path) => {
    const { preinstall, install, postinstall } = JSON.parse(readFileSync(join(modules, path), 'utf8')).scripts ?? {};
    return [preinstall, install, postinstall].filter(Boolean);
  });
  expect(scripts).toEqual([]);
  expect(
    readdirSync(modules, { recursive: true, encoding: 'utf8' }).filter((path) => /build[/\\]Release/.test(path)),
  ).toEqual([]);
}

/** Pins, runs with skeletons from both parsers, and opens the workbench, with the `waybill` that PATH finds. */
async function expectInstallationWorks(bin: string): Promise<void> {
  const testApp = await createTestApp({ files: FILES });
  const options = {
    cwd: testApp.repo.root,
    env: { ...testApp.env, PATH: [bin, NODE_DIRECTORY, process.env.PATH].join(delimiter) },
  };
  const runWaybill = (...args: string[]) => {
    const result = execFileAsync('waybill', args, options);
    result.child.stdin!.end();
    return result;
  };

  await runWaybill('pin', 'notes.md');
  await runWaybill('track', 'a.ts', 'b.py', 'c.rs');
  const { stdout, stderr } = await runWaybill('run', 'Hello.', '--json');
  expect([JSON.parse(stdout).text, stderr]).toEqual(['ok', '']);
  const { text } = getLastRequest(testApp);
  expect(
    ['PINNED-NOTES', 'fromScript', 'from_python', 'from_rust', BODY].filter((part) => !text.includes(part)),
  ).toEqual([BODY]);
  expect((await execFileAsync('node', ['--version'], options)).stdout).toMatch(process.version);

  const server = spawn('waybill', ['ui', '--no-open', '--json', '--port', String(await findFreePort())], options);
  onTestFinished(() => void server.kill('SIGKILL'));
  const { url } = JSON.parse(String(await once(server.stdout, 'data')));
  const signInResponse = await fetch(url, { redirect: 'manual' });
  const headers = { cookie: signInResponse.headers.getSetCookie()[0]!.split(';')[0]! };
  const fetchPath = (path: string) => fetch(new URL(path, url), { headers });
  const page = await (await fetchPath(signInResponse.headers.get('location')!)).text();
  const script = await fetchPath(/<script[^>]+src="(\/assets\/[^"]+)"/.exec(page)![1]!);
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
  expect(await script.text()).toContain('/api');
  server.kill();
  expect(await once(server, 'exit')).toEqual([0, null]);
}
