import { Markdown, visibleWidth } from '@earendil-works/pi-tui';
import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { loadMarkdown, Reply } from './reply.ts';
import { MARKDOWN_THEME } from './theme.ts';

beforeAll(loadMarkdown);

const BLOCKS = [
  '## A heading',
  `Some **bold** words. ${'More 日本語 text. '.repeat(40)}`,
  '1. One\n\n2. Two\n\n   Continued',
  '````md\n```js\n\ncode\n```\n\n# not a heading\n````',
  '| a | b |\n| - | - |\n| 1 | 2 |',
  '> A quote',
];

function renderReply(chunks: string[], width: number): readonly string[] {
  const reply = new Reply();
  return chunks.map((chunk) => (reply.appendText(chunk), reply.render(width, false))).at(-1)!;
}

function normalizeRows(rows: readonly string[]): string {
  return rows
    .map((row) => row.trimEnd())
    .join('\n')
    .trim();
}

test('a streamed reply renders as its whole text does', async () => {
  const blocks = fc.array(fc.constantFrom(...BLOCKS), { minLength: 20, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(blocks, fc.integer({ min: 100, max: 900 }), async (parts, chunkSize) => {
      const text = parts.join('\n\n');
      const rows = renderReply(text.match(new RegExp(`.{1,${chunkSize}}`, 'gs'))!, 60);
      expect(normalizeRows(rows)).toBe(normalizeRows(new Markdown(text, 0, 0, MARKDOWN_THEME).render(60)));
    }),
    { numRuns: 15 },
  );
});

test('no row has a control character or exceeds the width', async () => {
  const unit = fc.constantFrom(...'\u001b\u009b\u0007\r\n\t>-|`*[]()日a ', '&#27;', '👩‍💻', '```\n');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, maxLength: 80 }), fc.integer({ min: 1, max: 30 }), async (text, width) => {
      for (const row of renderReply([text], width)) {
        expect(row.replace(/\p{Cc}\[[\d;]*m/gu, '')).not.toMatch(/\p{Cc}/u);
        expect(visibleWidth(row)).toBeLessThanOrEqual(width);
      }
    }),
  );
});

test.each([
  ['deeply nested quotes', `${'>'.repeat(5000)} END`],
  ['unmatched delimiters', `${'*a '.repeat(20_000)}END`],
])('a reply with %s is shown', (_name, text) => {
  expect(renderReply([text], 80).join('')).toContain('END');
});
