import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { composeSelectors, generateWords } from '../../../test/support/compose.ts';
import { createTestDirectory } from '../../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../../test/support/workspace-context.ts';
import { countTokens } from '../tokenizer/count-tokens.ts';

const SETTINGS_PATH = '.waybill/project.toml';
const OMIT_ON_OVERFLOW_TOML = '[context]\non_overflow = "omit"';

test('explicit items over the budget block the run, stay listed, and are reported largest first', async () => {
  const { root } = createTestDirectory({ a: generateWords(300), b: generateWords(900), c: generateWords(100) });
  const { waybill, outcomes } = await composeSelectors(root, ['a', 'b', 'c'], { budget: 1000 });
  expect(outcomes).toEqual({ a: 'full', b: 'over_budget', c: 'full' });
  expect(waybill.blockers).toMatchObject([
    { code: 'over_budget', message: expect.stringMatching(/The largest: b .*, a .*, c /) },
  ]);
});

test('tracked files fill the remaining budget in the configured order, and never block the run', async () => {
  const files = {
    z: generateWords(400),
    y: generateWords(400),
    x: generateWords(50),
    pin: generateWords(300),
    [SETTINGS_PATH]: 'tracked_files = ["z", "y", "x"]',
  };
  const { waybill, outcomes } = await composeSelectors(createTestDirectory(files).root, ['pin'], { budget: 1000 });
  expect(outcomes).toEqual({ pin: 'full', z: 'full', y: 'over_budget', x: 'full' });
  expect(waybill.blockers).toEqual([]);
});

test('shortens the omission notice instead of evicting a pin', async () => {
  const { root, write } = createTestDirectory({ pin: generateWords(300), big: generateWords(900) });
  const { used_tokens } = (await composeSelectors(root, ['pin'])).waybill.budget;
  write({ [SETTINGS_PATH]: 'tracked_files = ["big"]' });
  expect(await composeSelectors(root, ['pin'], { budget: used_tokens + 12 })).toMatchObject({
    waybill: { blockers: [] },
    outcomes: { pin: 'full', big: 'over_budget' },
    payload: { omissions: 'Selected but not sent: 1 over_budget\n' },
  });
});

test('keeps a pinned range when the tracked view of its file exceeds the budget', async () => {
  const { root } = createTestDirectory({
    'a.md': `first\n${generateWords(2000)}`,
    [SETTINGS_PATH]: 'tracked_files = ["a.md"]',
  });
  const { waybill } = await composeSelectors(root, ['a.md:1-1'], { budget: 500 });
  expect(waybill).toMatchObject({
    blockers: [],
    items: [{ view: 'range', remark: expect.stringContaining('does not fit') }],
  });
});

test('enforces the byte limit', async () => {
  const { waybill } = await composeSelectors(createTestDirectory({ a: ' '.repeat(5000) }).root, ['a'], {
    limit: { tokens: 9000, bytes: 4096 },
  });
  expect(waybill.blockers[0]?.message).toContain('the limit is 4 KiB');
});

test('never exceeds the budget, and counts frames and the omission notice', async () => {
  const { root, write } = createTestDirectory({ [SETTINGS_PATH]: `tracked_files = ["t*"]\n${OMIT_ON_OVERFLOW_TOML}` });
  const scope = await loadTestWorkspaceContext(root);
  const sizes = fc.array(fc.nat(300), { minLength: 8, maxLength: 8 });
  await fc.assert(
    fc.property(sizes, fc.integer({ min: 120, max: 1500 }), async (tokens, budget) => {
      write(
        Object.fromEntries(
          tokens.map((count, index) => [`${index % 2 ? 'p' : 't'}${index}`, `${generateWords(count)}\n`]),
        ),
      );
      const { waybill, text } = await composeSelectors(root, ['p*'], { scope, budget });
      const { used_tokens, used_bytes } = waybill.budget;
      expect([waybill.blockers, waybill.items.length, used_bytes]).toEqual([[], 8, Buffer.byteLength(text)]);
      expect(used_tokens).toBeLessThanOrEqual(budget);
      // Tokens can merge across the two edges of a body.
      expect(Math.abs(used_tokens - (await countTokens(text)))).toBeLessThanOrEqual(8 * 2);
    }),
    { numRuns: 40 },
  );
});

test('skips reading files far over the budget, includes a later small file, and sends a short notice', async () => {
  const fileEntries = Array.from({ length: 1500 }, (_, index) => [
    `many/${index}.txt`,
    `${index} ${generateWords(1000)}`,
  ]);
  const { root } = createTestDirectory({
    ...Object.fromEntries(fileEntries),
    'z.txt': 'last',
    [SETTINGS_PATH]: 'tracked_files = ["many", "z.txt"]',
  });
  const { waybill, payload, item } = await composeSelectors(root, [], { budget: 6000 });
  expect(waybill.items).toHaveLength(1501);
  expect(waybill.items.filter(({ source_digest }) => source_digest).length).toBeLessThan(500);
  expect(item('z.txt').status).toBe('included');
  expect(payload.omissions).toMatch(/over_budget: ("[^"]+", ){20}1475 more\n/);
});
