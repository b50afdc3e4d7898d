import { describe, expect, test } from 'vitest';
import { parseFileBodies, parseFrames, generateLines } from '../../../test/support/frames.ts';
import { createInMemoryThread } from '../../../test/support/ledger.ts';
import { computeDigest } from '../../util/digest.ts';
import { planDelivery } from './plan.ts';

const [a, b, c] = ['a', 'b', 'c'].map((name) => generateLines(name, 1500)) as [string, string, string];
const editText = (text: string, marker = 'edited') => text.replace('compute(700)', `compute(700) /* ${marker} */`);
const getFramePaths = (text: string) => parseFrames(text).map((frame) => frame.path);

describe('with a warm cache', () => {
  test('holds existing items and appends new ones', async () => {
    const thread = createInMemoryThread();
    const first = await thread.run({ a });
    const second = await thread.run({ a, b });

    expect(second.deliveries).toEqual({ a: 'held', b: 'sent' });
    expect(second.caches).toEqual({ a: 'likely', b: 'cold' });
    expect(second.text.startsWith(first.text)).toBe(true);
    expect(second.rebuild).toBeNull();
  });

  test('patches a changed file and preserves reasoning', async () => {
    const thread = createInMemoryThread();
    const first = await thread.run({ a, b });
    const second = await thread.run({ a: editText(a), b });

    expect(second.deliveries).toEqual({ a: 'patched', b: 'held' });
    expect(second.caches).toEqual({ a: 'cold', b: 'likely' });
    expect(second.text.startsWith(first.text)).toBe(true);
    expect(second.text).toContain('thought 1');
    expect(parseFileBodies(second.text)).toEqual({ a: [editText(a)], b: [b] });
    expect((await thread.run({ a: editText(a), b })).added).toEqual([]);
  });

  test('patches a skeleton, and holds one whose source changed only inside a body', async () => {
    const thread = createInMemoryThread();
    const createSkeleton = (text: string, sourceDigest: string) => ({
      text,
      view: 'skeleton' as const,
      source_digest: sourceDigest,
    });
    await thread.run({ a: createSkeleton(a, '1') });

    expect((await thread.run({ a: createSkeleton(a, '2') })).deliveries).toEqual({ a: 'held' });
    expect((await thread.run({ a: createSkeleton(editText(a), '3') })).deliveries).toEqual({ a: 'patched' });
  });

  test('sends mode, omission and changed-file notices only when they change', async () => {
    const thread = createInMemoryThread();
    const runAndGetNoticeTopics = async (changes: object) =>
      (await thread.run({ a }, changes)).added.flatMap((added) => (added.form === 'notice' ? [added.topic] : []));

    expect(await runAndGetNoticeTopics({ omissions: 'x is missing' })).toEqual(['omissions', 'mode']);
    expect(await runAndGetNoticeTopics({ omissions: 'x is missing' })).toEqual([]);
    expect(await runAndGetNoticeTopics({ mode: 'auto', changed: ['a'] })).toEqual(['omissions', 'changed', 'mode']);
    expect(await runAndGetNoticeTopics({ mode: 'auto', changed: ['a'] })).toEqual([]);
    expect(await runAndGetNoticeTopics({ mode: 'auto' })).toEqual(['changed']);
  });

  test('ends a one-run skill with a notice and removes it at the next rebuild', async () => {
    const thread = createInMemoryThread();
    const review = { text: 'REVIEW STEPS', kind: 'skill' as const, transient: true as const };
    await thread.run({ a, b, review });

    const ended = await thread.run({ a, b });
    expect(ended.added).toMatchObject([{ form: 'notice', text: expect.stringContaining('"review" has ended') }]);
    expect(ended.carried).toMatchObject([{ id: 'review', reason: 'ended_skill' }]);
    expect((await thread.run({ a, b })).added).toEqual([]);

    const reselected = await thread.run({ a, b, review });
    expect(reselected.text.match(/REVIEW STEPS/g)).toHaveLength(1);
    expect(reselected.added).toMatchObject([{ text: expect.stringContaining('selected again') }]);

    const rebuilt = await thread.run({ a });
    expect(rebuilt.text).not.toMatch(/REVIEW STEPS|has ended/);
    expect(rebuilt.carried).toEqual([]);
  });
});

describe('a rebuild', () => {
  test.each([
    ['the cache has expired', { now: 300_000 }, 'the cache expired, and a changed'],
    ['the model has changed', { facts: { holder: 'route/other' } }, 'the model changed'],
    ['the tools have changed', { facts: { preamble: 'new' } }, 'the system prompt or tools changed'],
    ['the route requires whole files', { facts: { updates: 'whole' as const } }, 'a changed'],
  ])('is chosen when %s', async (_, changes, reason) => {
    const thread = createInMemoryThread({ preamble: 'old' });
    await thread.run({ a, b });
    const second = await thread.run({ a: editText(a), b }, changes);

    expect(second.rebuild?.reason).toBe(reason);
    expect(second.deliveries).toEqual({ a: 'sent', b: 'sent' });
    expect(getFramePaths(second.text)).toEqual(['b', 'a']);
    expect(parseFileBodies(second.text).a).toEqual([editText(a)]);
    expect(second.text).not.toContain('thought 1');
  });

  test('is chosen when few tokens are rewritten', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a, small: 'one\n' });
    const second = await thread.run({ a, small: 'two\n' });

    expect(second.rebuild).toEqual({ reason: 'small changed', item: 'small' });
    expect(second.caches).toEqual({ a: 'likely', small: 'cold' });
    expect(second.text).not.toContain('one');
  });

  test('is chosen when patches exceed a fifth of the request', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a });
    const appendLines = (lineCount: number) => a + generateLines('more', lineCount);

    expect((await thread.run({ a: appendLines(200) })).deliveries).toEqual({ a: 'patched' });
    const third = await thread.run({ a: appendLines(500) });
    expect(third.rebuild?.reason).toContain('a fifth');
    expect(parseFrames(third.text)).toMatchObject([{ body: appendLines(500) }]);
  });

  test.each([
    ['a rule', { a, rule: { text: 'new rule', kind: 'rule' as const } }, 'rule changed'],
    ['a view', { a: { text: 'cut', view: 'outline' as const } }, 'a is shown in another view'],
  ])('is the only way to change %s', async (_, requested, reason) => {
    const thread = createInMemoryThread();
    await thread.run({ a, rule: { text: 'old rule', kind: 'rule' } });
    const second = await thread.run(requested);

    expect(second.rebuild?.reason).toBe(reason);
    expect(second.text).not.toContain('old rule');
  });

  test('is not triggered by a cold cache alone, which is reported', async () => {
    const thread = createInMemoryThread();
    const first = await thread.run({ a });
    const second = await thread.run({ a }, { now: 600_000 });

    expect(second).toMatchObject({ rebuild: null, deliveries: { a: 'held' }, caches: { a: 'cold' } });
    expect(second.coldTokens).toBeGreaterThan(a.length / 4);
    expect(second.text.startsWith(first.text)).toBe(true);
  });

  test('merges earlier patches once the cache is cold, with the least-edited files first and a boundary before the edited ones', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a, b, c });
    await thread.run({ a: editText(a), b: editText(b), c });
    await thread.run({ a: editText(a, 'twice'), b: editText(b), c });
    thread.now = 600_000;
    const cold = await thread.run({ a: editText(a, 'twice'), b: editText(b), c });

    expect(getFramePaths(cold.text)).toEqual(['c', 'b', 'a']);
    expect(cold.request.messages[0]).toMatchObject({ parts: [{ boundary: true }, {}, { boundary: true }] });
    expect((await thread.run({ b: editText(b), c })).caches).toEqual({ b: 'cold', c: 'likely' });
  });

  test('preserves the prefix before a late pin when that pin is dropped, and never restores reasoning', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a });
    const second = await thread.run({ a });
    await thread.run({ a, b });
    const dropped = await thread.run({ a });

    expect(dropped.rebuild).toEqual({ reason: 'b was dropped or left out', item: 'b' });
    expect(dropped.text.startsWith(second.text)).toBe(true);
    expect((await thread.run({ a })).text.match(/thought \d+/g)).toEqual(['thought 1', 'thought 3', 'thought 7']);
  });

  test('places a frequently changing file after the history when updates is "whole"', async () => {
    const thread = createInMemoryThread({ updates: 'whole' });
    await thread.run({ a, b });
    const second = await thread.run({ a: editText(a), b });
    const third = await thread.run({ a: editText(a, 'twice'), b });

    expect(third.text.startsWith(second.text.slice(0, second.text.indexOf('reply 1')))).toBe(true);
    expect(parseFileBodies(third.text)).toEqual({ a: [editText(a, 'twice')], b: [b] });
  });
});

describe('an attachment', () => {
  const createAttachment = (text: string) => ({ text, kind: 'attachment' as const, transient: true as const });

  test('stays with its message across a rebuild and is removed with it', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a, b });
    const { prompt } = await thread.run({ a, b, log: createAttachment('LOG') });

    const rebuilt = await thread.run({ a });
    expect(rebuilt.carried).toMatchObject([{ id: 'log', reason: 'attachment' }]);
    expect(rebuilt.text).toMatch(/reply 1[^]*LOG[^]*prompt 3/);

    thread.remove(prompt);
    expect((await thread.run({ a })).text).not.toContain('LOG');
  });

  test('is kept while any message that attached it remains', async () => {
    const thread = createInMemoryThread();
    const first = await thread.run({ log: createAttachment('LOG') });
    await thread.run({ log: createAttachment('LOG') });
    thread.remove(first.prompt);

    expect(parseFileBodies((await thread.run({})).text)).toEqual({ log: ['LOG'] });
  });

  test('is removed when its path is withheld, as is a read result', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a, log: createAttachment('LOG') });
    thread.read('other', 'OTHER TEXT');
    const next = await thread.run({ a }, { isWithheld: (path) => path !== 'a' });

    expect(next.text).not.toMatch(/LOG|OTHER TEXT/);
    expect(next.rebuild).toEqual({ reason: 'log is now withheld', item: 'log' });
  });
});

describe('an earlier read', () => {
  test('becomes a reference when its file is selected', async () => {
    const thread = createInMemoryThread();
    await thread.run({ a });
    thread.read('b', b);
    const next = await thread.run({ a, b });

    expect(next.text.match(/b_1 =/g)).toHaveLength(1);
    expect(next.text).toContain('thought 1');
    expect(next.caches.a).toBe('likely');
  });

  test('of a pinned file that the model edited is replaced by a patch, without rewriting the context', async () => {
    const thread = createInMemoryThread();
    const first = await thread.run({ a, b });
    thread.read('a', editText(a));
    const next = await thread.run({ a: editText(a), b });

    expect(next.deliveries).toEqual({ a: 'patched', b: 'held' });
    expect(next.text.startsWith(first.text)).toBe(true);
    expect(next.text.match(/a_1 =/g)).toHaveLength(1);
  });

  test('is kept alongside a skeleton of the same version, which lacks its content', async () => {
    const thread = createInMemoryThread();
    const requested = { a: { text: 'outline', view: 'skeleton' as const, source_digest: computeDigest('FULL TEXT') } };
    await thread.run({ ...requested, b });
    thread.read('a', 'FULL TEXT');

    expect((await thread.run(requested)).text).toContain('FULL TEXT');
  });

  test('is superseded by a later read of the same file', async () => {
    const thread = createInMemoryThread();
    await thread.run({});
    thread.read('x', 'OLD TEXT');
    thread.read('x', 'NEW TEXT');

    expect((await thread.run({})).text.match(/\w+ TEXT/g)).toEqual(['NEW TEXT']);
  });
});

test('an item in a live explicit cache is cached until it changes or the cache expires', async () => {
  const thread = createInMemoryThread({ cacheLifeMs: null });
  const { request } = await thread.run({ a, b });
  const explicitCache = { route: '', model: '', name: '', digest: '', expires_at: 1, ...request.context! };
  const second = await thread.run({ a, b: editText(b) }, { explicitCache });

  expect(second.caches).toEqual({ a: 'cached', b: 'cold' });
  expect(second.request.context).toEqual(request.context);

  const expired = await thread.run({ a, b: editText(b) }, { explicitCache, now: 2 });
  expect(expired).toMatchObject({ caches: { a: 'cold' }, rebuild: { reason: 'the cache expired, and b changed' } });
});

test('planDelivery does not mutate its input and handles 50,000 items with 10,000 messages', async () => {
  const thread = createInMemoryThread();
  const files = Object.fromEntries(Array.from({ length: 50_000 }, (_, index) => [`f${index}`, `text ${index}\n`]));
  for (let index = 0; index < 5000; index++) thread.read(`r${index}`, 'read');
  await thread.run(files);

  const { f0: _, ...remainingFiles } = files;
  const ledgerSnapshot = JSON.stringify(thread.ledger);
  const plan = await planDelivery(thread.input(remainingFiles));
  expect(Object.keys(plan.items)).toHaveLength(49_999);
  expect(plan.rebuild?.item).toBe('f0');
  expect(JSON.stringify(thread.ledger) === ledgerSnapshot).toBe(true);
});
