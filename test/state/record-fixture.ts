// Records the state that a released build writes: node test/state/record-fixture.ts RELEASED/dist/waybill.js OUTPUT.json.gz
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { startFakeModel } from '../support/model/server.ts';
import { writeFixture } from './fixture-archive.ts';

const [program, output] = process.argv.slice(2).map((path) => resolve(path));
const root = '/tmp/waybill-released-state';
const cwd = join(root, 'project');
const env = { PATH: process.env.PATH, HOME: root, WAYBILL_HOME: join(root, 'home'), FAKE_KEY: 'dummy-key-0001' };
const model = await startFakeModel();

const files = {
  'home/config.toml': `default_model = "fake/test-model"\n[routes.fake]\nprotocol = "openai-chat"\nbase_url = "${model.baseUrl('openai-chat')}"\napi_key_env = "FAKE_KEY"\n`,
  'project/a.txt': 'original a\n',
  'project/b.txt': 'original b\n',
  'project/injected.txt': 'injected Größe\n',
  'project/customers.csv': 'needle,customer-row\n',
  'project/.waybill/workflows/review.toml':
    '[[steps]]\nid = "review"\ntype = "agent"\nmode = "read"\nprompt = "Review."\n',
  'project/.waybill/schedules/yearly.toml':
    'cron = "0 0 29 2 *"\ntimezone = "UTC"\n[start]\ntype = "workflow"\nname = "review"\n',
};
mkdirSync(root);
for (const [name, text] of Object.entries(files)) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}
const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
for (const args of [
  ['init', '-qb', 'main'],
  ['add', '-A'],
  ['commit', '-qm', 'Start'],
])
  execFileSync('git', [...identity, ...args], { cwd, env });

async function runCli(...args: string[]) {
  return JSON.parse((await promisify(execFile)(process.execPath, [program, ...args, '--json'], { cwd, env })).stdout);
}
const editCall = (path: string, name: string) => ({
  calls: [{ name: 'edit', input: { path, old: `original ${name}`, new: `edited ${name}` } }],
});

await runCli('pin', 'a.txt');
await runCli('pin', '--note', 'Keep answers short.');

const { thread: edited } = await runCli('run', 'First question.', '--pin', 'b.txt');
await runCli('thread', 'inject', edited, 'injected.txt');
model.reply({ calls: [{ name: 'search', input: { pattern: 'needle' } }] }, editCall('a.txt', 'a'), { text: 'Edited.' });
await runCli('run', 'Edit a.', '--thread', edited, '--mode', 'edit');

model.reply(editCall('b.txt', 'b'));
const { thread: worktree } = await runCli('run', 'Edit b.', '--worktree', '--mode', 'edit');

const { thread: compacted } = await runCli('run', 'A question before the compaction.');
model.reply({ text: 'The recorded summary.' });
await runCli('thread', 'compact', compacted);

const send = ['thread', 'send', compacted, '--text', 'A relayed message.'];
const preview = await runCli(...send, '--dry-run');
const relayArguments = [
  ...send,
  '--expected-revision',
  String(preview.target_revision),
  '--idempotency-key',
  'recorded',
  '--expires-at',
  preview.expires_at,
];
await runCli(...relayArguments);

const workflow = await runCli('workflow', 'run', 'review');
await runCli('schedule', 'enable', 'yearly');
const ids = { edited, worktree, compacted, workflowRun: workflow.id };

const outputs = [];
for (const args of [
  ['pin'],
  ['workflow', 'status', ids.workflowRun],
  ...[edited, worktree, compacted].flatMap((thread) => [
    ['thread', 'export', thread],
    ['thread', 'read', thread],
    ['context', '--thread', thread, '--run', '1'],
  ]),
])
  outputs.push({ args, json: await runCli(...args) });

await runCli('state', 'backup', join(root, 'state.backup'));
writeFixture(output, { root, ids, relayArguments, outputs });
await model.close();
rmSync(root, { recursive: true });
