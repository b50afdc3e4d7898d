import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { submitApprovalAnswer } from '../../src/app/threads/inbox.ts';
import { createTestApp } from '../support/app.ts';
import { createTestDirectory, createTempDirectory } from '../support/repo.ts';

test('the report counts runs, marks unknown values, and contains no prompt, reply, path or key', async () => {
  const testApp = await createTestApp({
    files: { 'MARKER.txt': `MARKER\n${'filler text\n'.repeat(2000)}` },
    modelName: 'MARKER-model',
    env: { FAKE_KEY: 'MARKER-key' },
    route: '[routes.fake.prices.MARKER-model]\ninput = 10\noutput = 10\ncache_read = 1\ncache_write = 10',
  });
  testApp.model.reply(
    { calls: [{ name: 'shell', input: { command: 'echo MARKER > MARKER.out' } }] },
    { text: 'MARKER' },
  );
  const started = await testApp.start('MARKER', { pins: ['MARKER.txt'], approvals: 'wait' });
  submitApprovalAnswer(testApp.app, (await testApp.nextApproval()).id, { decision: 'approve' });
  const pricedRun = await testApp.finish(started);
  await testApp.send('MARKER', { settings: { model: 'fake/MARKER-unpriced' } });
  testApp.model.reply({ status: 400, body: { type: 'error', error: { type: 'MARKER', message: 'MARKER' } } });
  await testApp.send('MARKER');
  await testApp.cli(['-C', createTestDirectory().root, 'run', 'in another project']);

  const file = join(createTempDirectory(), 'report.json');
  const countRequests = () => testApp.model.requests.length + testApp.model.otherRequests.length;
  const before = countRequests();
  expect((await testApp.cli(['evidence', 'report', '--output', file])).code).toBe(0);
  const text = readFileSync(file, 'utf8');
  expect(countRequests()).toBe(before);
  expect(text).not.toMatch(/marker|\/|waybill-/i);
  expect(JSON.parse(text)).toMatchObject({
    threads: { waybill: 3 },
    runs: { outcomes: { completed: 2, failed: 1 }, errors: { rejected: 1 }, changed_files: 1 },
    approvals: { kinds: { shell: 1 }, outcomes: { approved: 1 } },
    durations_ms: { run: { samples: 3 }, approval: { samples: 1 } },
    usage: {
      cost_usd: { value: pricedRun.usage.cost_usd, runs_known: 1, runs_unknown: 1 },
      cache_savings_usd: { value: (pricedRun.usage.cache_read_tokens * 9) / 1e6, runs_unknown: 1 },
    },
  });
  expect(pricedRun.usage.cache_read_tokens).toBeGreaterThan(0);
});
