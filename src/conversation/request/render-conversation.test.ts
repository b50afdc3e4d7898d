import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createInMemoryThread } from '../../../test/support/ledger.ts';

test('a summary comes before the other messages, and a relayed message names its source', async () => {
  const thread = createInMemoryThread();
  thread.add({ role: 'user', text: 'ship it', source: { thread: 't1', title: 'Release "x"' } });
  thread.add({ role: 'summary', text: 'SUMMARY' });

  expect((await thread.run({ a: 'FILE' })).text).toMatch(
    /FILE[^]*SUMMARY[^]*relayed from thread t1 \("Release \\"x\\""\)\.\nship it/,
  );
});

test('after removing any subset of messages, every call has one result and every reply follows a prompt', async () => {
  await fc.assert(
    fc.property(fc.subarray([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]), async (removed) => {
      const thread = createInMemoryThread();
      await thread.run({});
      thread.read('x', 'X');
      thread.read('y', 'Y');
      await thread.run({});
      thread.read('z', 'Z');
      thread.remove(...removed);

      const { messages } = (await thread.run({})).request;
      expect([messages[0]?.role, messages.at(-1)?.role]).toEqual(['user', 'user']);
      for (const [index, message] of messages.entries()) {
        const previous = messages[index - 1];
        const calls = previous?.role === 'assistant' ? previous.parts.filter((part) => part.type === 'call') : [];
        const resultCallIds = message.role === 'tool' ? message.results.map((result) => result.call) : [];
        expect(resultCallIds).toEqual(calls.map((call) => call.id));
        expect([previous?.role, message.role]).not.toEqual(['assistant', 'assistant']);
      }
    }),
  );
});
