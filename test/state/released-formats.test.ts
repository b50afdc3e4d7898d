// Each fixture was written by a released version, with record-fixture.ts. Add one for every released store format.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { spawnCli } from '../support/app.ts';
import { startFakeModel } from '../support/model/server.ts';
import { createTempDirectory } from '../support/repo.ts';
import { extractFixture } from './fixture-archive.ts';

const FIXTURES = join(import.meta.dirname, 'fixtures');

async function openFixture(name: string, source: string) {
  const root = createTempDirectory();
  const fixture = extractFixture(join(FIXTURES, name), root);
  const [home, cwd] = [join(root, 'home'), join(root, 'project')];
  const env = { ...process.env, WAYBILL_HOME: home, FAKE_KEY: 'dummy-key-0001' };
  async function runCli(...args: string[]) {
    const result = await spawnCli([...args, '--json'], { cwd, env }).done;
    expect(result.code, `${args.join(' ')}: ${result.stdout}${result.stderr}`).toBe(0);
    return result.json;
  }

  if (source === 'backup') {
    for (const file of readdirSync(home)) if (file !== 'worktrees') rmSync(join(home, file), { recursive: true });
    await runCli('state', 'verify', join(root, 'state.backup'));
    await runCli('state', 'restore', join(root, 'state.backup'));
  }
  fixture.relocateStore();

  const model = await startFakeModel();
  onTestFinished(() => model.close());
  const config = join(home, 'config.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/http:[^"]+/, model.baseUrl('openai-chat')));
  const readProjectFile = (path: string) => readFileSync(join(cwd, path), 'utf8');
  return { ...fixture, cwd, model, runCli, readProjectFile };
}

const cases = readdirSync(FIXTURES).flatMap((name) => ['store', 'backup'].map((source) => ({ name, source })));

describe.each(cases)('the $source of $name', ({ name, source }) => {
  test('shows every recorded thread, waybill, pin, workflow run and schedule', async () => {
    const { outputs, runCli } = await openFixture(name, source);
    for (const { args, json } of outputs) expect(await runCli(...args)).toMatchObject(json as object);
    expect((await runCli('schedule', 'list')).schedules).toMatchObject([{ id: 'yearly', state: 'enabled' }]);
  });

  test('continues its threads with their pins, notes, injections and summary', async () => {
    const { ids, model, runCli } = await openFixture(name, source);
    await runCli('run', 'Continue.', '--thread', ids.edited);
    for (const text of [
      'Keep answers short.',
      'edited a',
      'original b',
      'injected Größe',
      'First question.',
      'customer-row',
    ])
      expect(model.requests[0].raw).toContain(text);

    await runCli('run', 'Continue.', '--thread', ids.compacted);
    expect(model.requests[1].raw).toContain('The recorded summary.');
    expect(model.requests[1].raw).toContain('A relayed message.');
    expect(model.requests[1].raw).not.toContain('A question before the compaction.');
  });

  test('undoes a recorded edit, applies a recorded worktree and recognizes a recorded relay receipt', async () => {
    const { ids, model, relayArguments, runCli, readProjectFile } = await openFixture(name, source);
    await runCli('thread', 'undo', ids.edited);
    expect(readProjectFile('a.txt')).toBe('original a\n');
    await runCli('thread', 'apply', ids.worktree);
    expect(readProjectFile('b.txt')).toBe('edited b\n');
    await runCli(...relayArguments);
    expect(model.requests).toEqual([]);
  });

  test('removes a recorded search result when its file becomes withheld', async () => {
    const { ids, cwd, model, runCli } = await openFixture(name, source);
    writeFileSync(join(cwd, '.waybill', 'project.toml'), '[context]\nnever_send = ["customers.csv"]\n');
    await runCli('run', 'Continue.', '--thread', ids.edited);
    expect(model.requests[0].raw).not.toContain('customer-row');
  });
});
