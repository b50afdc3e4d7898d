import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { TerminalText } from './terminal-text.ts';

function renderChunks(chunks: Buffer[]): string {
  let text = '';
  const terminal = new TerminalText((part) => (text += part));
  for (const chunk of chunks) terminal.write(chunk);
  terminal.end();
  return text;
}

it.each([
  ['colors', '\x1b[1;31mFAIL\x1b[0m é\n', 'FAIL é\n'],
  ['a progress bar', '10%\r50%\r100%\ndone\n', '100%\ndone\n'],
  ['an erased line', 'downloading a long name\r\x1b[Kok\n', 'ok\n'],
  ['CRLF', 'a\r\nb\r\n', 'a\nb\n'],
  ['a redrawn block', 'a: run\nb: run\n\x1b[2A\x1b[Ja: ok\nb: ok\n', 'a: ok\nb: ok\n'],
  ['lines erased one by one', 'x\none\ntwo\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gend\n', 'x\nend\n'],
  ['a hyperlink and a title', '\x1b]0;title\x07\x1b]8;;file:///a\x1b\\a.ts\x1b]8;;\x1b\\\n', 'a.ts\n'],
  ['backspaces', '|\b/\b-\bok', 'ok'],
  ['a cleared screen', 'first\n\x1b[2J\x1b[H\x1bcsecond\n', 'first\nsecond\n'],
])('renders %s', (_, raw, expected) => expect(renderChunks([Buffer.from(raw)])).toBe(expected));

it('gives the same text however the bytes are split into chunks', async () => {
  const part = fc.constantFrom(
    'a',
    'é😀',
    '\n',
    '\n\n',
    '\r',
    '\x1b[31m',
    '\x1b[K',
    '\x1b]0;t\x07',
    'line\n'.repeat(150),
  );
  await fc.assert(
    fc.property(fc.array(part, { maxLength: 20 }), fc.integer({ min: 1, max: 2000 }), (parts, size) => {
      const bytes = Buffer.from(parts.join(''));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      const text = renderChunks([bytes]);
      expect(renderChunks(chunks)).toBe(text);
      if (!/[\p{Cc}--\n]/v.test(parts.join(''))) expect(text).toBe(parts.join(''));
    }),
  );
});
