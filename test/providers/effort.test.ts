// Tests the reasoning effort, from each place that can set it to the request that each provider receives.
import { expect, test } from 'vitest';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { createTestApp } from '../support/app.ts';

const CLAUDE = { protocol: 'anthropic', modelName: 'claude-sonnet-5-6' } as const;

test('the flag overrides the thread, the agent, the route and the config, in that order', async () => {
  const files = { '.waybill/agents/deep.toml': 'effort = "xhigh"\n' };
  const testApp = await createTestApp({ ...CLAUDE, files, route: 'effort = "high"' });
  const { thread } = await testApp.send('one');
  await testApp.send('two', { thread, settings: { agent: 'deep' } });
  const session = { location: testApp.location, draft: { thread } };
  const { lines } = await runSlashCommand(testApp.app, session, '/effort max');
  await testApp.send('three', { thread });
  const { json } = await testApp.cli(['run', 'four', '--thread', thread, '--effort', 'low', '--json']);
  await testApp.send('five', { thread });
  await runSlashCommand(testApp.app, session, '/effort default');
  await testApp.send('six', { thread });

  expect(testApp.model.requests.map(({ body }) => body.output_config.effort)).toEqual([
    'high',
    'xhigh',
    'max',
    'low',
    'max',
    'xhigh',
  ]);
  expect(lines).toEqual(['Effort: max', 'Choose from: low, medium, high, xhigh, max, default']);
  expect(json.waybill.effort).toEqual({ level: 'low', levels: ['low', 'medium', 'high', 'xhigh', 'max'] });
});

test('a level that the model lacks becomes the nearest one, and the waybill says so', async () => {
  const testApp = await createTestApp({ protocol: 'gemini', modelName: 'gemini-3.8-flash', config: 'effort = "max"' });
  const { waybill } = await testApp.send('go');

  expect(testApp.model.requests[0]!.body.generationConfig.thinkingConfig.thinkingLevel).toBe('HIGH');
  expect(waybill.remarks).toContain('The effort is high, not max, because this model offers only low, medium, high.');
});

test('a misspelled level is a usage error, and nothing is sent', async () => {
  const testApp = await createTestApp(CLAUDE);
  const { code, stderr } = await testApp.cli(['run', 'go', '--effort', 'hgih']);
  expect([code, stderr, testApp.model.requests]).toEqual([2, expect.stringContaining('high'), []]);
});
