import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Message, MessageContent } from '../../contracts/messages.ts';
import { buildTranscript } from './transcript.ts';

const createMessages = (...contents: MessageContent[]): Message[] =>
  contents.map((content, index) => ({ ...content, seq: index + 1, run: null, state: 'active', at: 0 }));
const getEntryLines = (text: string) => text.split('\n').slice(2, -1);

test('starts with the summary, marks relayed messages, and omits reasoning and tool results', () => {
  const origin = { protocol: 'codex', model: 'm' };
  const { text } = buildTranscript(
    createMessages(
      { role: 'user', text: 'ship it', source: { thread: 't_1', title: 'Other' } },
      {
        role: 'assistant',
        origin,
        parts: [
          { type: 'reasoning', text: 'HIDDEN' },
          { type: 'text', text: 'Yes.' },
        ],
      },
      { role: 'tool', call: 'c', name: 'read', text: 'OLD COPY', failed: false },
      { role: 'summary', text: 'Earlier.' },
    ),
  )!;
  expect(getEntryLines(text).map((line) => JSON.parse(line))).toEqual([
    { role: 'summary', text: 'Earlier.' },
    { role: 'user', text: expect.stringMatching(/t_1.*\nship it$/) },
    { role: 'assistant', text: 'Yes.' },
  ]);
});

test('keeps the newest complete messages within maxBytes and counts the omitted ones', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.string({ unit: 'grapheme', minLength: 1 }), { minLength: 1 }),
      fc.nat(300),
      (texts, maxBytes) => {
        const { text, includedCount, omittedCount } = buildTranscript(
          createMessages(...texts.map((messageText) => ({ role: 'user' as const, text: messageText }))),
          maxBytes,
        )!;
        expect(getEntryLines(text).map((line) => JSON.parse(line).text)).toEqual(texts.slice(omittedCount));
        expect(includedCount + omittedCount).toBe(texts.length);
        expect(Buffer.byteLength(getEntryLines(text).join('\n'))).toBeLessThanOrEqual(maxBytes);
      },
    ),
  );
});
