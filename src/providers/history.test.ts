import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createProviderFixture, createUserMessage } from '../../test/support/model/provider-fixture.ts';
import { PROTOCOLS } from '../../test/support/model/server.ts';
import type { AssistantPart } from '../contracts/messages.ts';
import type { ModelMessage } from '../contracts/model.ts';
import { normalizeHistory } from './history.ts';

const FOREIGN_ORIGIN = { protocol: 'openai-chat', model: 'stranger' };
const texts = fc.constantFrom('', ' \n', 'text', 'half \ud83d');
const id = fc.constantFrom('', 'call_0', 'functions.read:0', 'x'.repeat(90));
const part: fc.Arbitrary<AssistantPart> = fc.oneof(
  fc.record({ type: fc.constantFrom('text', 'reasoning'), text: texts, state: fc.constant({ signature: 'FOREIGN' }) }),
  fc.record({
    type: fc.constant('call'),
    id,
    name: fc.constantFrom('read', 'read file', ''),
    input: fc.constantFrom('', '{"path":"a"}', '{"path":', '[1]', 'null'),
    state: fc.constant({ signature: 'FOREIGN' }),
  }),
);
const message: fc.Arbitrary<ModelMessage> = fc.oneof(
  fc.array(texts, { maxLength: 2 }).map((parts) => createUserMessage(...parts)),
  fc.array(part, { maxLength: 4 }).map((parts) => ({ role: 'assistant' as const, parts, origin: FOREIGN_ORIGIN })),
  fc
    .array(fc.record({ call: id, name: fc.constant('read'), text: texts, failed: fc.boolean() }), { maxLength: 3 })
    .map((results) => ({ role: 'tool' as const, results })),
);
const history = fc.array(message, { maxLength: 8 }).map((messages) => [...messages, createUserMessage('go on')]);

describe.each(PROTOCOLS)('%s', (protocol) => {
  test('accepts any malformed history, and sends no state from another provider', async () => {
    const { server, send } = await createProviderFixture(protocol);
    await fc.assert(
      fc.property(history, async (messages) => {
        await send(messages);
        expect(server.requests.at(-1)!.text).toMatch(/go on$/);
        expect(server.requests.at(-1)!.raw).not.toContain('FOREIGN');
      }),
      { numRuns: 40 },
    );
  });

  test('continues a tool turn started by any protocol, or by another model of the same protocol', async () => {
    const reader = await createProviderFixture(protocol);
    for (const writerProtocol of PROTOCOLS) {
      const writer = await createProviderFixture(writerProtocol, { model: 'gemini-3-other' });
      writer.server.reply({
        reasoning: 'PRIVATE',
        calls: ['a', 'b'].map((path) => ({ name: 'read', input: { path } })),
      });

      await reader.send([
        createUserMessage('go'),
        ...writer.toHistoryMessages(await writer.send([createUserMessage('go')])),
      ]);

      const { messages, raw } = reader.server.requests.at(-1)!;
      expect(messages.filter(({ role }) => role === 'tool').map(({ text }) => text)).toEqual([
        'result of {"path":"a"}',
        'result of {"path":"b"}',
      ]);
      expect(raw).not.toContain('PRIVATE');
    }
  });
});

test('appending turns never changes the normalized form of earlier ones', async () => {
  await fc.assert(
    fc.property(history, history, (earlier, later) => {
      const prefix = normalizeHistory(earlier, FOREIGN_ORIGIN, true);
      expect(normalizeHistory([...earlier, ...later], FOREIGN_ORIGIN, true).slice(0, prefix.length)).toEqual(prefix);
    }),
  );
});

test('keeps the text of a result whose call was removed', async () => {
  const { server, send } = await createProviderFixture('anthropic');
  await send([
    createUserMessage('go'),
    { role: 'tool', results: [{ call: 'gone', name: 'read', text: 'BODY', failed: false }] },
  ]);
  expect(server.requests[0]!.text).toMatch(/result of an earlier read call.*\nBODY/);
});

test.each(['anthropic', 'openai-chat', 'openai-responses'] as const)(
  '%s returns malformed call JSON verbatim, and accepts it in the next request',
  async (protocol) => {
    const { server, send, toHistoryMessages: answered } = await createProviderFixture(protocol);
    server.reply({
      calls: [
        { name: 'read', input: '{"path": ', id: 'same' },
        { name: 'read', input: '{}', id: 'same' },
      ],
    });

    const reply = await send([createUserMessage('go')]);
    await send([createUserMessage('go'), ...answered(reply)]);

    expect(reply.parts).toMatchObject([
      { id: 'same', input: '{"path": ' },
      { id: expect.not.stringMatching('same'), input: '{}' },
    ]);
    expect(server.requests[1]!.raw).toContain('malformed_input');
  },
);

test("satisfies Mistral's stricter rules for roles and ids", async () => {
  const { send } = await createProviderFixture('openai-chat', { model: 'devstral-small' });
  await fc.assert(
    fc.property(history, async (messages) => void expect((await send(messages)).stop).toBe('end')),
    { numRuns: 40 },
  );
});
