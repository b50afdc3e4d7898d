// Every field of an agent takes effect on the request, or the run is refused with an error code.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createTestApp, countOccurrences, type TestAppOptions } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';
import { createDefinitionFile, trustAll, createWriteReply } from './support.ts';

const FILES = {
  'src/a.ts': '/** DOC-A */\nexport function a() {\n  const text = "BODY-A";\n  return text;\n}\n',
  'notes.md': 'LINE-1\nLINE-2\nLINE-3\n',
  '.waybill/project.toml': 'tracked_files = ["src"]',
  '.waybill/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies.\n---\nSKILL-BODY\n',
};
const AGENT_CONTEXT = { instructions: 'TOLD-THIS', tier: 'full', pins: ['notes.md:2-2'], skills: ['tidy'] };
const LIST_REPLY = { calls: [{ name: 'list', input: {} }] };

async function createAgentFixture(agent: object, options: TestAppOptions = {}) {
  const testApp = await createTestApp({ ...options, files: { ...FILES, ...createDefinitionFile('agents/x', agent) } });
  return {
    testApp,
    ask: (prompt = 'Hi', thread?: string) => testApp.send(prompt, { thread, settings: thread ? {} : { agent: 'x' } }),
  };
}

test('model, instructions, tier, pins and skills are sent once in every run', async () => {
  const { testApp, ask } = await createAgentFixture({
    ...AGENT_CONTEXT,
    runner: 'builtin',
    model: 'fake/other-model',
  });
  await ask('SECOND', (await ask('FIRST')).thread);
  expect(testApp.model.requests).toHaveLength(2);
  for (const { body, text } of testApp.model.requests) {
    const counts = ['TOLD-THIS', 'BODY-A', 'LINE-2', 'SKILL-BODY', 'FIRST', 'LINE-1'].map((part) =>
      countOccurrences(text, part),
    );
    expect([body.model, counts]).toEqual(['other-model', [1, 1, 1, 1, 1, 0]]);
  }
});

test('history = "none" omits earlier messages and keeps the rest of the context', async () => {
  const { testApp, ask } = await createAgentFixture({ ...AGENT_CONTEXT, history: 'none' });
  await ask('SECOND', (await ask('FIRST')).thread);
  const { text } = testApp.model.requests[1]!;
  expect(['FIRST', 'SECOND', 'TOLD-THIS', 'SKILL-BODY'].map((part) => countOccurrences(text, part))).toEqual([
    0, 1, 1, 1,
  ]);
});

test('a change to the agent file applies to the next run of its thread', async () => {
  const { testApp, ask } = await createAgentFixture({ ...AGENT_CONTEXT, model: 'fake/one' });
  const { thread } = await ask();
  testApp.repo.write(
    createDefinitionFile('agents/x', { instructions: 'TOLD-THAT', tier: 'outline', model: 'fake/two' }),
  );
  await ask('Again', thread);
  const { body, text } = testApp.model.requests[1]!;
  expect([body.model, text.includes('TOLD-THAT'), /TOLD-THIS|DOC-A|LINE-2/.test(text)]).toEqual(['two', true, false]);
});

test('a model added to an agent applies to its existing threads', async () => {
  const { testApp, ask } = await createAgentFixture({});
  const { thread } = await ask();
  testApp.repo.write(createDefinitionFile('agents/x', { model: 'fake/two' }));
  await ask('Again', thread);
  expect(testApp.model.requests.map(({ body }) => body.model)).toEqual(['test-model', 'two']);
});

test.each([
  ['read', false],
  ['edit', true],
])('mode %s determines whether the agent can edit', async (mode, edited) => {
  const { testApp, ask } = await createAgentFixture({ mode });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('new.txt', 'x'));
  await ask();
  expect(existsSync(testApp.repo.path('new.txt'))).toBe(edited);
});

test.each([
  [{ steps: 2 }, [LIST_REPLY, LIST_REPLY, LIST_REPLY], 2, /step/],
  [{ cost_usd: 0.003 }, [LIST_REPLY, LIST_REPLY], 1, /cost/],
  [{ timeout_s: 0.05 }, [{ hang: true }], undefined, /timeout/],
])('the limit %j stops the run', async (limits, replies, requestCount, code) => {
  const { testApp, ask } = await createAgentFixture(
    { limits },
    { route: '[routes.fake.prices]\ntest-model = { input = 1, output = 1 }' },
  );
  testApp.model.reply(...replies);
  expect((await ask()).error?.code).toMatch(code);
  if (requestCount) expect(testApp.model.requests).toHaveLength(requestCount);
});

test.each([
  [{ mode: 'auto' }, 'untrusted'],
  [{ runner: 'nothing' }, 'unknown_runner'],
  [{ model: 'no-route' }, 'unknown_model'],
  [{ skills: ['nothing'] }, 'unknown_skill'],
  [{ limits: { cost_usd: 1 } }, 'unknown_price'],
  [{ pins: ['src/a.ts'], limits: { budget_tokens: 5 } }, 'over_budget'],
  [{ temperature: 1 }, 'bad_config'],
])('%j cannot take effect, so the run is refused', async (agent, code) => {
  const { testApp, ask } = await createAgentFixture(agent);
  await expect(ask()).rejects.toMatchObject({ code });
  expect(testApp.model.requests).toEqual([]);
});

test('a missing pin is reported to the user and the model', async () => {
  const { testApp, ask } = await createAgentFixture({ pins: ['gone.md'] });
  expect((await ask()).waybill.items).toContainEqual(expect.objectContaining({ id: 'gone.md', status: 'omitted' }));
  expect(testApp.model.requests[0]?.text).toContain('gone.md');
});

test("an agent file with a runner's name fails with agent_shadowed", async () => {
  const testApp = await createTestApp({ files: createDefinitionFile('agents/builtin', { instructions: 'TOLD-THIS' }) });
  await expect(testApp.send('Hi', { settings: { agent: 'builtin' } })).rejects.toMatchObject({
    code: 'agent_shadowed',
  });
  expect((await testApp.send('Hi')).status).toBe('completed');
});

test.each([
  ['acp', 'session/prompt'],
  ['codex', 'turn/start'],
])(
  'an external runner (%s) receives the same context, and rejects a limit that it cannot enforce',
  async (protocol, method) => {
    const log = join(createTempDirectory(), 'log');
    const script = fileURLToPath(new URL('../support/scripted-agent.js', import.meta.url));
    const command = JSON.stringify([process.execPath, script, protocol, 'none']);
    const config = `[runners.mine]\nprotocol = "${protocol}"\ncommand = ${command}`;
    const { testApp, ask } = await createAgentFixture(
      { ...AGENT_CONTEXT, runner: 'mine', history: 'none' },
      { config, env: { AGENT_LOG: log } },
    );
    // Codex receives its context in calls that precede the prompt call.
    const readLoggedPrompts = () =>
      readFileSync(log, 'utf8')
        .split(new RegExp(`(?<="${method}".*\\n)`))
        .filter((calls) => calls.includes(`"${method}"`));
    await ask('SECOND', (await ask('FIRST')).thread);
    const parts = ['TOLD-THIS', 'BODY-A', 'LINE-2', 'SKILL-BODY', 'FIRST'];
    expect(readLoggedPrompts().map((line) => parts.map((part) => countOccurrences(line, part)))).toEqual([
      [1, 1, 1, 1, 1],
      [1, 1, 1, 1, 0],
    ]);
    testApp.repo.write(createDefinitionFile('agents/x', { runner: 'mine', limits: { cost_usd: 1 } }));
    expect([(await ask()).error?.code, readLoggedPrompts().length, testApp.model.requests]).toEqual([
      'limit_unsupported',
      2,
      [],
    ]);
  },
);
