import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { PROTOCOLS } from '../support/model/server.ts';

const FILES = {
  'AGENTS.md': 'Always answer RULE-CANARY.\n',
  'plan.md': `PLAN-START\n${'A line of the plan, with “quotes” and 表示.\n'.repeat(650)}PLAN-END\n`,
  'src/tax.ts': 'export const rate = "TAX-CANARY";\n',
  'other.txt': 'UNSELECTED-CANARY\n',
  '.waybill/project.toml': 'tracked_files = ["src/**"]\n',
};
const SELECTED = ['AGENTS.md', 'plan.md', 'src/tax.ts'] as const;
const PINS = ['plan.md', 'src/tax.ts', 'AGENTS.md'];

test.each(PROTOCOLS)(
  '%s receives each selected file once and in full, from the first run to the fifth',
  async (protocol) => {
    const testApp = await createTestApp({ files: FILES, protocol, modelName: MODELS[protocol] });
    testApp.model.reply(
      { reasoning: 'Look first.', calls: [{ name: 'read', input: { path: 'src/tax.ts' } }] },
      { reasoning: 'Done.', text: 'Read.' },
    );

    const runs = [await testApp.send('Turn 1, about @plan.md', { pins: PINS })];
    for (let turn = 2; turn <= 5; turn++) {
      if (turn === 4) await testApp.restart();
      runs.push(await testApp.send(`Turn ${turn}`, { thread: runs[0]!.thread }));
    }

    expect(runs.map(({ status }) => status)).toEqual(Array(5).fill('completed'));
    expect(testApp.model.requests).toHaveLength(6);
    for (const [index, request] of testApp.model.requests.entries()) {
      expect(SELECTED.map((path) => countOccurrences(request.text, FILES[path]))).toEqual([1, 1, 1]);
      expect(countOccurrences(request.text, 'TAX-CANARY')).toBe(1);
      expect(request.system).not.toMatch(/CANARY|PLAN-/);
      expect(request.raw).not.toContain('UNSELECTED-CANARY');
      const previousRequest = testApp.model.requests[index - 1];
      if (previousRequest)
        expect(request.usage.cache_read_tokens).toBeGreaterThan(previousRequest.usage.input_tokens * 0.95);
    }
    expect(runs[4]!.waybill.items.map(({ delivery }) => delivery)).toEqual(['held', 'held', 'held']);
  },
);

test('all routes receive the same payload and the same text', async () => {
  const received = [];
  for (const protocol of PROTOCOLS) {
    const testApp = await createTestApp({ files: FILES, protocol, modelName: MODELS[protocol] });
    const { waybill } = await testApp.send('Go.', { pins: PINS });
    const { system, tools, text } = testApp.model.requests[0]!;
    received.push({ digest: waybill.digest, system, tools, text });
  }
  expect(received).toEqual(PROTOCOLS.map(() => received[0]));
  expect(received[0]!.text).toContain(FILES['plan.md']);
});

test('one thread switches through all routes, each accepting the tool calls and reasoning of the previous one', async () => {
  const testApp = await createTestApp({ files: FILES });
  const { model, env } = testApp;
  const routeConfigs = PROTOCOLS.map(
    (protocol) =>
      `[routes.${protocol}]\nprotocol = "${protocol}"\nbase_url = "${model.baseUrl(protocol)}"\napi_key_env = "FAKE_KEY"\n`,
  );
  writeFileSync(join(env.WAYBILL_HOME, 'config.toml'), routeConfigs.join('\n'));

  let thread: string | undefined;
  for (const protocol of [...PROTOCOLS, 'anthropic' as const]) {
    model.reply(
      { reasoning: 'Hm.', calls: [{ name: 'read', input: { path: 'other.txt' }, id: 'call_0' }] },
      { text: `Said by ${protocol}.` },
    );
    const run = await testApp.send('Go on.', {
      thread,
      pins: thread ? [] : PINS,
      settings: { model: `${protocol}/${MODELS[protocol]}` },
    });
    thread = run.thread;
    expect(run).toMatchObject({ status: 'completed', text: `Said by ${protocol}.` });
    expect(model.requests.at(-1)!.protocol).toBe(protocol);
  }

  expect(model.requests.filter(({ refused }) => refused)).toEqual([]);
  const { text } = model.requests.at(-1)!;
  expect([countOccurrences(text, 'Said by'), countOccurrences(text, FILES['plan.md'])]).toEqual([5, 1]);
});
