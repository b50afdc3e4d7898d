import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { LIMITS } from '../contracts/limits.ts';
import { truncateOutput, createOutputCollector } from './truncate-output.ts';

it('does not truncate output that is exactly at the limits', () => {
  for (const text of ['', 'a\n'.repeat(LIMITS.toolOutputLines), 'a'.repeat(LIMITS.toolOutputBytes)]) {
    expect(truncateOutput(text)).toBe(text);
  }
});

it('keeps the head and tail, and reports the truncated line range', () => {
  const output = truncateOutput(Array.from({ length: 5000 }, (_, index) => `${index + 1}\n`).join(''));
  expect(output).toMatch(/^1\n[^]*\n998\n\[Cut \d+ bytes, in lines 999-4002 of 5000\..*\]\n4003\n[^]*\n5000\n$/);
});

it('accounts for every byte and splits no character, for any chunk size', async () => {
  const run = fc.tuple(fc.constantFrom('a', '\n', '🙂', 'é\n', 'long line '), fc.nat(20_000));
  await fc.assert(
    fc.property(fc.array(run, { maxLength: 4 }), fc.integer({ min: 999, max: 70_000 }), (runs, chunkSize) => {
      const text = runs.map(([unit, repeatCount]) => unit.repeat(repeatCount)).join('');
      const bytes = Buffer.from(text);
      const collector = createOutputCollector();
      for (let offset = 0; offset < bytes.length; offset += chunkSize)
        collector.add(bytes.subarray(offset, offset + chunkSize));
      const output = collector.text();
      expect(truncateOutput(output) === output && truncateOutput(text) === output).toBe(true);
      if (output === text) return;
      const [head = '', truncatedBytes, tail = ''] = output.split(/\[Cut (\d+) bytes.*\]\n/);
      const start = text.startsWith(head) ? head : head.slice(0, -1);
      expect(text.startsWith(start) && text.endsWith(tail)).toBe(true);
      expect(Buffer.byteLength(start + tail) + Number(truncatedBytes)).toBe(bytes.length);
    }),
  );
});
