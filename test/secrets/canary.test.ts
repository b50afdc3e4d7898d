// A canary in each kind of withheld location reaches no request, event, log or evidence.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { getDistPath } from '../../src/util/installation.ts';
import { createResource, startEditor } from '../acp/support.ts';
import { createToolCall, runToolCalls, type ToolCallSpec } from '../agent/support.ts';
import { createDefinitionFile, createReadStep, runWorkflow, trustAll } from '../automation/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { startInProcessServer } from '../web/http.ts';

/** Every canary contains this, and no prompt or command does. */
const MARKER = 'K4n4ry';
const ENCODED_MARKERS = [MARKER, Buffer.from(MARKER).toString('hex'), Buffer.from(MARKER).toString('base64')];
const createCanary = (label: string) => `${MARKER}${label}`.padEnd(20, '7q');

const WITHHELD_FILES = {
  '.env': `DB_PASSWORD=${createCanary('env')}\nSESSION_SALT=two words ${createCanary('salt')}\n`,
  'services/pay/config/.env.local': `PAY_TOKEN=${createCanary('nestedEnv')}\n`,
  'deploy/id_rsa': `${createCanary('keyFile')}\n`,
  'customers/all rows.csv': `id,name\n1,${createCanary('neverSend')}\n`,
  'packages/api/dumps/größe.sql': `insert ${createCanary('nestedNeverSend')}\n`,
  'src/gemini.ts': `export const key = '${['AI', 'za'].join('')}${createCanary('format').padEnd(35, 'x1')}';\n`,
  'src/cache.py': `URL = "redis://:${createCanary('url')}@cache"\n`,
  'src/route.ts': `export const key = '${createCanary('route')}';\n`,
  'test.log': `login failed for ${createCanary('env')} and ${createCanary('nestedEnv')}\n`,
};
const DELETED_FILES = {
  'customers/old.csv': `2,${createCanary('deleted')}\n`,
  'old/.env': `ANYTHING=${createCanary('deletedEnv')}\n`,
};
const PATHS = Object.keys(WITHHELD_FILES);
const DUMP_COMMAND = 'cat test.log src/*; echo "$PGPASSWORD"';

async function createCanaryApp(): Promise<TestApp> {
  const server = [process.execPath, join(import.meta.dirname, '../mcp/fixtures/server.mjs'), '/dev/null'];
  const testApp = await createTestApp({
    env: { FAKE_KEY: createCanary('route'), PGPASSWORD: createCanary('shell'), TRACKER_TOKEN: createCanary('mcp') },
    config: `[mcp_servers.small]\ncommand = ${JSON.stringify(server)}\npass_env = ["TRACKER_TOKEN"]`,
    files: {
      ...WITHHELD_FILES,
      ...DELETED_FILES,
      'README.md': 'Ordinary text.\n',
      '.waybill/project.toml': `verify = '${DUMP_COMMAND}'\n[context]\nnever_send = ["customers/**"]\n`,
      'packages/api/.waybill/project.toml': '[context]\nnever_send = ["dumps"]\n',
      ...createDefinitionFile('workflows/w', {
        steps: [createReadStep('first'), createReadStep('second', { needs: ['first'], prompt: '{{steps.first}}' })],
      }),
    },
  });
  for (const path of Object.keys(DELETED_FILES)) testApp.repo.remove(path);
  testApp.repo.commit();
  testApp.repo.write({ 'customers/all rows.csv': `id,name\n1,${createCanary('edited')}\n` });
  await trustAll(testApp);
  return testApp;
}

function expectNoCanary(text: string): void {
  const leaks = ENCODED_MARKERS.map((marker) => text.indexOf(marker)).filter((index) => index !== -1);
  expect(leaks.map((index) => text.slice(Math.max(0, index - 200), index + 30))).toEqual([]);
}

/** Checks every request, and every file of Waybill's home, which has the events, evidence, logs and caches. */
function expectNoStoredCanary({ model, home }: TestApp): void {
  expectNoCanary(JSON.stringify(model.requests.map(({ body }) => body)));
  for (const entry of readdirSync(home, { recursive: true, withFileTypes: true })) {
    if (entry.isFile() && !entry.name.endsWith('-shm') && !entry.parentPath.includes('snapshots'))
      expectNoCanary(readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  }
}

const createShellCall = (command: string) => createToolCall('shell', { command });

const GIT_COMMANDS = [
  'git diff',
  'git diff --no-prefix --word-diff HEAD~1',
  "git log -p | grep '^[+-]'",
  'git log -p --graph --oneline --color=never',
  'git show HEAD~1',
  'git show HEAD~1:old/.env HEAD~1:customers/old.csv',
  'git blame HEAD -- "customers/all rows.csv"',
  'git blame --porcelain HEAD~1 -- customers/old.csv',
  'git grep -n "[12]," HEAD~1',
];

const toolCalls: fc.Arbitrary<ToolCallSpec> = fc.oneof(
  fc
    .constantFrom(...PATHS)
    .chain((path) =>
      fc.constantFrom(
        createToolCall('read', { path }),
        createToolCall('search', { pattern: '.', path }),
        createToolCall('edit', { path, old: 'K4', new: 'k4' }),
        createShellCall(`cat '${path}'`),
      ),
    ),
  fc.constantFrom(
    createToolCall('search', { pattern: '7q' }),
    createToolCall('list', {}),
    createToolCall('mcp__small__env_show', {}),
    createShellCall('grep -rn 7q --exclude-dir=.git .'),
    createShellCall('node --env-file=.env -p process.env'),
    createShellCall('printf %s "$PGPASSWORD" | base64; printf %s "$PGPASSWORD" | od -An -tx1 | tr -d " "'),
    ...GIT_COMMANDS.map(createShellCall),
  ),
);

test('no sequence of selections and tool calls sends or stores a canary', async () => {
  const testApp = await createCanaryApp();
  const selectors = fc.subarray([...PATHS, '.', 'src', '**/*.log'], { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(selectors, fc.array(toolCalls, { minLength: 4, maxLength: 8 }), async (pins, calls) => {
      const run = await runToolCalls(testApp, [calls], { pins });
      expect([run.error, run.results.length]).toEqual([null, calls.length]);
      expectNoStoredCanary(testApp);
    }),
    { numRuns: 12, endOnFailure: true },
  );
});

/** Each returns a URI that an editor may use for the file at `path` in `root`. */
const URI_FORMS: ((root: string, path: string) => string)[] = [
  (root, path) => pathToFileURL(join(root, path)).href,
  (root, path) => `${pathToFileURL(join(root, path)).href}?symbol=key#L1:2`,
  (root, path) => `file://${root}/src/../${path}`,
  (root, path) => `file://localhost${root}/alias/${path}#L1-L1`,
  (root, path) => `zed:///agent/selection?path=${encodeURIComponent(join(root, path))}#L1:1`,
  (root, path) => `vscode-remote://ssh-remote+box${encodeURI(join(root, path))}`,
  (_root, path) => `git:/${path}`,
  (_root, path) => `file://${path}`,
  (_root, path) => path,
];

test('no resource or tool call in an editor session sends, shows or stores a canary', async () => {
  const testApp = await createCanaryApp();
  const { root } = testApp.repo;
  symlinkSync('.', join(root, 'alias'));
  const editor = await startEditor(testApp);
  const resources = fc
    .tuple(fc.constantFrom(...PATHS), fc.constantFrom(...URI_FORMS), fc.constantFrom(0, 1, 2, 3, 4))
    .map(([path, toUri, variant]) => {
      const text = readFileSync(join(root, path), 'utf8');
      const uri = toUri(root, path);
      return [
        createResource(uri, text),
        // Only the URI identifies this unsaved selection as a part of a withheld file.
        createResource(uri, `${MARKER} unsaved`),
        createResource('zed:///agent/untitled-buffer', text),
        { type: 'resource', resource: { uri, blob: btoa(MARKER) } } as const,
        { type: 'resource', resource: { uri: 'editor:clipboard', blob: btoa(text) } } as const,
      ][variant]!;
    });
  await fc.assert(
    fc.asyncProperty(
      fc.array(resources, { minLength: 10, maxLength: 16 }),
      fc.array(toolCalls, { minLength: 1, maxLength: 3 }),
      async (blocks, calls) => {
        testApp.model.reply({ calls }, { text: 'Done.' });
        const result = await editor.prompt(await editor.createSession(), 'Explain.', ...blocks);
        expect(result.stopReason).toBe('end_turn');
        expectNoCanary(JSON.stringify([editor.updates, editor.permissionRequests]));
        expectNoStoredCanary(testApp);
      },
    ),
    { numRuns: 8, endOnFailure: true },
  );
});

test('git shows that withheld files changed, and the text of other files only', async () => {
  const testApp = await createCanaryApp();
  const { results } = await runToolCalls(testApp, [GIT_COMMANDS.map(createShellCall)]);
  for (const result of results) expectNoCanary(result);
  expect(results[2]).toContain('+Ordinary text.');
});

test('verify output and a hand-off between workflow steps are masked', async () => {
  const testApp = await createCanaryApp();
  const run = await runToolCalls(testApp, [createToolCall('write', { path: 'new.txt', content: 'new' })]);
  expect(run.evidence.verify).toMatchObject({ exit_code: 0 });
  expectNoStoredCanary(testApp);

  testApp.model.reply({ text: `The password is ${createCanary('env')}.` });
  await runWorkflow(testApp);
  expect(testApp.model.requests.at(-1)!.text).toContain('The password is [masked].');
});

test('no front end prints or sends a canary', async () => {
  const testApp = await createCanaryApp();
  const { thread } = await testApp.send('Hello.');
  const outputs = await Promise.all([
    testApp.cli(['pack', '.', ...PATHS]),
    testApp.cli(['context', '--pin', '.', '--show']),
    testApp.cli(['run', `Explain @test.log`, '--pin', 'README.md', ...PATHS.flatMap((path) => ['--attach', path])]),
    testApp.cli(['thread', 'inject', thread, 'test.log']),
  ]);
  expect(outputs.map(({ code }) => code)).toEqual([0, 0, 0, 3]);
  expect(outputs[0]!.stdout).toContain('Ordinary text.');
  for (const { stdout, stderr } of outputs) expectNoCanary(stdout + stderr);

  const client = new Client({ name: 'editor', version: '1' });
  const args = [getDistPath('waybill.js'), '-C', testApp.repo.root, 'mcp'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: testApp.env as never }));
  onTestFinished(() => client.close());
  const packed = JSON.stringify(await client.callTool({ name: 'pack', arguments: { selectors: ['.', ...PATHS] } }));
  expect(packed).toContain('Ordinary text.');
  expectNoCanary(packed);

  const { call } = await startInProcessServer(testApp);
  const uploads = Object.entries(WITHHELD_FILES)
    .filter(([path]) => !/^(?:customers|packages)\//.test(path))
    .map(([path, text]) => ({ name: path.split('/').at(-1), base64: btoa(text) }));
  const { status, json } = await call('/runs', { prompt: 'Look at @test.log', attachments: uploads });
  expect(status, JSON.stringify(json)).toBe(200);
  await testApp.finish(json);
  expectNoStoredCanary(testApp);

  // A user may type a secret. It goes to that thread's model, and not through the relay.
  await testApp.send(`Use ${createCanary('env')}, ${createCanary('shell')} and ${createCanary('route')}.`, { thread });
  const relayed = await testApp.cli(['thread', 'read', thread]);
  expect(relayed.stdout).toContain('Use [masked], [masked] and [masked].');
});
