import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonLinesParser } from './json-lines.ts';

function parseInChunks(bytes: Buffer, splitOffsets: number[], maxBytes: number) {
  const lines = new JsonLinesParser(maxBytes);
  const ends = [...splitOffsets.map((offset) => offset % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return [...ends.flatMap((end, index) => lines.push(bytes.subarray(ends[index - 1] ?? 0, end))), ...lines.end()];
}

const splitOffsetsArbitrary = fc.array(fc.nat(), { maxLength: 20 });

test('parses messages for any chunk boundaries and line endings', async () => {
  const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('a\n\u2028\r}'));
  const messages = fc.array(fc.record({ method: fc.string(), params: fc.record({ text }, { noNullPrototype: true }) }));
  await fc.assert(
    fc.property(messages, splitOffsetsArbitrary, fc.constantFrom('\n', '\r\n', '\n\n'), (sent, offsets, lineEnding) => {
      const bytes = Buffer.from(sent.map((message) => JSON.stringify(message)).join(lineEnding));
      expect(parseInChunks(bytes, offsets, 1 << 20)).toEqual(sent.map((message) => ({ type: 'message', message })));
    }),
  );
});

test('parses arbitrary bytes independently of chunk boundaries and still parses the next message', async () => {
  const fragment = fc.oneof(
    fc.uint8Array({ maxLength: 80 }),
    fc.constantFrom('\n', '{"id":', '1}', 'null', '[]', '{}').map((text) => Buffer.from(text)),
  );
  await fc.assert(
    fc.property(fc.array(fragment), splitOffsetsArbitrary, (noise, offsets) => {
      const bytes = Buffer.concat([...noise, Buffer.from('\n{"id":0}\n')]);
      const lines = parseInChunks(bytes, offsets, 64);
      expect(lines).toEqual(parseInChunks(bytes, [], 64));
      expect(lines.at(-1)).toEqual({ type: 'message', message: { id: 0 } });
    }),
    { numRuns: 500 },
  );
});

test('reports a line as too long once, as soon as it exceeds maxBytes', () => {
  const lines = new JsonLinesParser(8);
  expect(lines.push(Buffer.from('{"id":1}\n12345678'))).toEqual([{ type: 'message', message: { id: 1 } }]);
  expect(lines.push(Buffer.from('9'))).toEqual([{ type: 'too_long' }]);
  expect(lines.push(Buffer.from('more\n'))).toEqual([]);
});

test.each(['null', '[{"id":1}]', '"text"', '{"hello":1}', '{"id":'])('does not parse %s as a message', (text) => {
  expect(parseInChunks(Buffer.from(text), [], 64)).toEqual([{ type: 'garbage', text }]);
});
