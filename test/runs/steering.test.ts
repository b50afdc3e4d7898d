import { expect, test } from 'vitest';
import { steerRun } from '../../src/app/threads/threads.ts';
import { getTimelinePage } from '../../src/app/threads/timeline.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';

test('a steering message that is submitted twice is shown at once, and sent once', async () => {
  const testApp = await createTestApp();
  const { app, location, model } = testApp;
  const { promise, resolve } = Promise.withResolvers<void>();
  model.reply({ text: 'Working.', until: promise });
  const run = await testApp.start('go');
  await expect.poll(() => model.requests.length).toBe(1);
  const listShown = () =>
    getTimelinePage(app, location, run.thread, {}).entries.filter((entry) => 'text' in entry && entry.text === 'STEER');

  for (const text of ['STEER', 'STEER']) steerRun(app, run.id, text);
  expect(listShown()).toMatchObject([{ role: 'user', pending: true }]);
  resolve();
  await testApp.finish(run);
  expect([listShown().length, countOccurrences(model.requests.at(-1)!.text, 'STEER')]).toEqual([1, 1]);
});
