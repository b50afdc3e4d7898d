import { expect, test } from 'vitest';
import { previewSend, sendToThread } from '../../src/app/relay/send.ts';
import { configureThread } from '../../src/app/threads/threads.ts';
import type { RelaySendRequest } from '../../src/contracts/relay.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { createTestApp, countOccurrences, type TestAppOptions } from '../support/app.ts';
import { createSendRequest, getRevision, buildSendArgs, getDeliveryState } from './support.ts';

async function createThreadFixture(options?: TestAppOptions) {
  const testApp = await createTestApp(options);
  const { thread } = await testApp.send('first');
  const deliver = (text: string, overrides?: Partial<RelaySendRequest>) =>
    sendToThread(testApp.app, testApp.location, createSendRequest(testApp, thread, text, overrides));
  return { testApp, thread, deliver };
}

test('a dry run stores nothing, calls no provider, and prints no message text', async () => {
  const { testApp, thread } = await createThreadFixture();
  const before = [getDeliveryState(testApp, thread), testApp.app.store.events.getLastId()];
  const { code, json, stdout } = await testApp.cli([
    'thread',
    'send',
    thread,
    '--text',
    'ship it',
    '--dry-run',
    '--json',
  ]);
  expect([code, json]).toMatchObject([
    0,
    { status: 'preview', target_revision: getRevision(testApp, thread), content_digest: computeDigest('ship it') },
  ]);
  expect(stdout).not.toContain('ship it');
  expect([getDeliveryState(testApp, thread), testApp.app.store.events.getLastId()]).toEqual(before);
  expect(testApp.model.requests).toHaveLength(1);
});

test('a send is marked with its source, a retry returns the first receipt, and different text with the same key is refused', async () => {
  const { testApp, thread } = await createThreadFixture();
  const request = createSendRequest(testApp, thread, 'ship it', { key: 'k1' });
  const first = await testApp.cli([...buildSendArgs(request), '--json']);
  expect([first.code, first.json]).toMatchObject([
    0,
    { status: 'completed', thread, target_revision: request.revision, content_digest: computeDigest('ship it') },
  ]);
  expect(testApp.model.requests[1]!.messages.at(-1)).toMatchObject({
    role: 'user',
    text: expect.stringMatching(/relayed from "the user.*\nship it$/),
  });
  expect(first.stdout + JSON.stringify(testApp.app.store.db.all('SELECT * FROM receipts'))).not.toContain('ship it');

  const before = getDeliveryState(testApp, thread);
  const retryResult = await testApp.cli([...buildSendArgs(request), '--json']);
  expect([retryResult.code, retryResult.json]).toEqual([0, first.json]);
  const conflictResult = await testApp.cli([
    ...buildSendArgs(createSendRequest(testApp, thread, 'drop it', { key: 'k1' })),
    '--json',
  ]);
  expect([conflictResult.code, conflictResult.json.error.code]).toEqual([3, 'key_reused']);
  expect([getDeliveryState(testApp, thread), testApp.model.requests.length]).toEqual([before, 2]);
});

test('a refused send changes nothing', async () => {
  const { testApp, thread, deliver } = await createThreadFixture({ files: { '.env': 'DEMO=canary-7731\n' } });
  const before = getDeliveryState(testApp, thread);
  const cases: [string, Partial<RelaySendRequest>][] = [
    ['stale_revision', { revision: 0 }],
    ['expired', { expires_at: Date.now() - 1 }],
    ['expiry_too_far', { expires_at: Date.now() + 25 * 3_600_000 }],
    ['too_large', { text: 'x'.repeat(16_385) }],
    ['not_active', { steer: testApp.app.store.runs.list(thread)[0]!.id }],
    ['never_send', { attachments: [{ path: '.env' }] }],
    ['missing', { attachments: [{ path: 'gone.txt' }] }],
    ['other_source', { source: 'acp' }],
  ];
  for (const [code, change] of cases)
    await expect(deliver('go', change)).rejects.toMatchObject({ kind: 'refused', code });

  const args = buildSendArgs(createSendRequest(testApp, thread, 'go'));
  for (const invalidArgs of [args.slice(0, -2), args.with(-1, '2027-02-30T10:00:00Z'), args.with(-1, 'tomorrow')])
    expect((await testApp.cli(invalidArgs)).code).toBe(2);
  expect([getDeliveryState(testApp, thread), testApp.model.requests.length]).toEqual([before, 1]);
});

test('an attachment is delivered, and a mentioned withheld file is not', async () => {
  const { testApp, deliver } = await createThreadFixture({
    files: { '.env': 'DEMO=canary-7731\n', 'log.txt': 'LOG-BODY\n' },
  });
  const { receipt } = await deliver('see this', { attachments: [{ path: 'log.txt' }] });
  await testApp.finish({ id: receipt.run });
  await testApp.finish({ id: (await deliver('and @.env')).receipt.run });
  expect(receipt.attachments).toEqual([{ id: 'log.txt', digest: computeDigest('LOG-BODY\n') }]);
  expect(testApp.model.requests.at(-1)!.text).toContain('LOG-BODY');
  expect(testApp.model.requests.at(-1)!.raw).not.toContain('canary-7731');
});

test('concurrent processes deliver exactly once', async () => {
  const { testApp, thread } = await createThreadFixture();
  const sendConcurrently = (getKey: (n: number) => string, text: string) => {
    const request = createSendRequest(testApp, thread, text);
    return Promise.all(
      [0, 1, 2, 3].map((n) => testApp.cli([...buildSendArgs({ ...request, key: getKey(n) }), '--json'])),
    );
  };
  const sameKeyResults = await sendConcurrently(() => 'same', 'TWIN');
  expect(sameKeyResults.map(({ code, json }) => [code, json.id])).toEqual(
    Array(4).fill([0, sameKeyResults[0]!.json.id]),
  );
  const distinctKeyResults = await sendConcurrently((n) => `key${n}`, 'RIVAL');
  expect(distinctKeyResults.map(({ code }) => code).sort()).toEqual([0, 3, 3, 3]);

  const { text } = testApp.model.requests.at(-1)!;
  expect([testApp.model.requests.length, countOccurrences(text, 'TWIN'), countOccurrences(text, 'RIVAL')]).toEqual([
    3, 1, 1,
  ]);
});

test('--no-wait returns while a detached process runs the thread', async () => {
  const { testApp, thread } = await createThreadFixture();
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'Later.', until: deferred.promise });
  const { code, json } = await testApp.cli([
    ...buildSendArgs(createSendRequest(testApp, thread, 'go')),
    '--no-wait',
    '--json',
  ]);
  expect([code, json.status]).toEqual([0, 'queued']);
  deferred.resolve();
  expect(await testApp.finish({ id: json.run })).toMatchObject({ status: 'completed', text: 'Later.' });
  await expect.poll(() => testApp.app.store.leases.isHeld(thread)).toBe(false);
});

test('at most four deliveries are outstanding', async () => {
  const { testApp, thread, deliver } = await createThreadFixture();
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'Busy.', until: deferred.promise });
  await testApp.start('busy', { thread });
  await testApp.model.received(2);
  for (const text of ['1', '2', '3', '4']) await deliver(text);
  await expect(deliver('5')).rejects.toMatchObject({ code: 'too_many_outstanding' });
  deferred.resolve();
  await testApp.app.queue.waitUntilDrained();
  expect((await deliver('5')).replayed).toBe(false);
});

test('steering reaches only the exact active run', async () => {
  const { testApp, thread, deliver } = await createThreadFixture();
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'Busy.', until: deferred.promise });
  const active = await testApp.start('busy', { thread });
  const queued = await testApp.start('next', { thread });
  await testApp.model.received(2);

  await expect(deliver('no', { steer: queued.id })).rejects.toMatchObject({ code: 'not_active' });
  const revision = getRevision(testApp, thread);
  expect((await deliver('use tabs', { steer: active.id })).receipt).toMatchObject({ intent: 'steer', run: active.id });
  await expect(deliver('no', { steer: active.id, revision })).rejects.toMatchObject({ code: 'stale_revision' });
  deferred.resolve();
  await testApp.finish(active);
  expect(testApp.model.requests[2]!.messages.at(-1)!.text).toMatch(/relayed from .*\nuse tabs$/);
});

test('a relayed run gets no more permissions than its thread', async () => {
  const { testApp, thread, deliver } = await createThreadFixture({ config: 'default_mode = "edit"' });
  const deliverAndGetMode = async (text: string) =>
    (await testApp.finish({ id: (await deliver(text)).receipt.run })).mode;
  await testApp.send('once', { thread, settings: { mode: 'auto' } });
  expect(await deliverAndGetMode('a')).toBe('edit');
  await testApp.send('careful', { thread, settings: { mode: 'read' } });
  expect([await deliverAndGetMode('b'), await deliverAndGetMode('c')]).toEqual(['read', 'read']);

  testApp.repo.write({ '.waybill/agents/bold.toml': 'mode = "auto"\n' });
  await configureThread(testApp.app, testApp.location, thread, { agent: 'bold' });
  await expect(previewSend(testApp.app, testApp.location, { thread, text: 'd' })).rejects.toMatchObject({
    code: 'untrusted',
  });
});
