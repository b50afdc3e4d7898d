import { expect, test } from 'vitest';
import { generateLines } from '../../../test/support/frames.ts';
import { createInMemoryThread } from '../../../test/support/ledger.ts';
import { computeDigest } from '../../util/digest.ts';

const a = generateLines('a', 100);
const createExternalRunnerThread = () => createInMemoryThread({ rebuildable: false, cacheLifeMs: null });

test('sends a file to an external runner once, then patches it, and resends it when the patch is not smaller', async () => {
  const thread = createExternalRunnerThread();
  const runAndGetDelivery = async (text: string) => (await thread.run({ a: text })).deliveries.a;

  expect([await runAndGetDelivery(a), await runAndGetDelivery(a), await runAndGetDelivery(`${a}more\n`)]).toEqual([
    'sent',
    'held',
    'patched',
  ]);
  const rewritten = await thread.run({ a: generateLines('z', 100) });
  expect(rewritten.added).toMatchObject([{ form: 'body', replaces: true }]);
  expect(rewritten.deliveries).toEqual({ a: 'resent' });
  expect(rewritten.carried).toMatchObject([{ id: 'a', reason: 'replaced', sent_digest: computeDigest(a) }]);
});

test('announces a dropped copy and carries it until the runner discards it', async () => {
  const thread = createExternalRunnerThread();
  await thread.run({ a, b: 'b' });

  const dropped = await thread.run({ a });
  expect(dropped.added).toMatchObject([{ text: expect.stringContaining('"b" is no longer in context') }]);
  expect(dropped.carried).toMatchObject([{ id: 'b', reason: 'dropped' }]);
  expect(await thread.run({ a }, { facts: { copies: 'gone' } })).toMatchObject({
    deliveries: { a: 'sent' },
    carried: [],
  });
});

test('never treats an uncertain copy as held, even if it is only requested in a later run', async () => {
  const thread = createExternalRunnerThread();
  await thread.run({ a, b: 'b' }, { omissions: 'x is missing' });

  const uncertain = await thread.run({ a }, { facts: { copies: 'doubt' }, omissions: 'x is missing' });
  expect(uncertain.deliveries).toEqual({ a: 'resent' });
  expect(uncertain.added).toContainEqual(expect.objectContaining({ text: 'x is missing' }));
  expect((await thread.run({ a, b: 'b' })).deliveries).toEqual({ a: 'held', b: 'resent' });
});

test('does not send a natively loaded file until it differs from the loaded version', async () => {
  const thread = createExternalRunnerThread();
  const facts = { native: { 'file:AGENTS.md': computeDigest('old') } };

  expect(await thread.run({ 'AGENTS.md': 'old' }, { facts })).toMatchObject({
    added: [],
    deliveries: { 'AGENTS.md': 'native' },
  });
  expect((await thread.run({ 'AGENTS.md': 'new' }, { facts })).deliveries).toEqual({ 'AGENTS.md': 'resent' });
  expect((await thread.run({ 'AGENTS.md': 'old' }, { facts })).deliveries).toEqual({ 'AGENTS.md': 'resent' });
});

test('resets the context when the thread changes runner', async () => {
  const thread = createExternalRunnerThread();
  await thread.run({ a });
  await thread.run({ a: `${a}more\n` });

  const builtinRun = await thread.run({ a: `${a}more\n` }, { facts: { rebuildable: true } });
  expect(builtinRun.ledger.placements).toMatchObject([{ before: 0, form: 'body' }, { topic: 'mode' }]);
  expect((await thread.run({ a })).deliveries).toEqual({ a: 'sent' });
});
