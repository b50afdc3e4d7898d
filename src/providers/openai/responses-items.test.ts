import { expect, test } from 'vitest';
import { createProviderFixture, createUserMessage } from '../../../test/support/model/provider-fixture.ts';
import type { WireJson } from '../../../test/support/model/types.ts';
import type { ModelMessage } from '../../contracts/model.ts';

/** Returns a fixture with a history of two steps, each with reasoning, text and a call. */
async function createTwoStepHistory() {
  const fixture = await createProviderFixture('openai-responses', { model: 'gpt-6.2-sol' });
  const history: ModelMessage[] = [createUserMessage('go')];
  for (const text of ['One.', 'Two.']) {
    fixture.server.reply({ reasoning: 'Think.', text, calls: [{ name: 'read', input: {} }] });
    history.push(...fixture.toHistoryMessages(await fixture.send(history)));
  }
  return { ...fixture, history };
}

test('items are sent back as they were received, so no reasoning is withheld', async () => {
  const { server, send, history, notices } = await createTwoStepHistory();
  await send(history);

  const status = 'completed';
  expect(server.requests[2]!.body.input.slice(1, 4)).toEqual([
    {
      type: 'reasoning',
      id: 'rs_1',
      summary: [{ type: 'summary_text', text: 'Think.' }],
      encrypted_content: 'sealed-for-gpt-6.2-sol',
    },
    {
      type: 'message',
      id: 'msg_1',
      role: 'assistant',
      status,
      content: [{ type: 'output_text', text: 'One.', annotations: [] }],
    },
    { type: 'function_call', id: 'fc_call_1_0', call_id: 'call_1_0', name: 'read', arguments: '{}', status },
  ]);
  expect(notices).toEqual([]);
});

test('a stripped message is sent without ids, and the reasoning that this loses is reported once', async () => {
  const { server, send, history, notices } = await createTwoStepHistory();
  if (history[1]?.role === 'assistant')
    history[1].parts = history[1].parts.slice(1).map((part) => ({ ...part, state: undefined }));
  await send(history);
  await send(history);

  const ids = server.requests[2]!.body.input.flatMap((item: WireJson) => item.id ?? []);
  expect(ids).toEqual(['rs_2', 'msg_2', 'fc_call_2_0']);
  expect(notices).toEqual([
    { code: 'reasoning_dropped', message: expect.stringMatching(/1 earlier.*prefix_mismatch/) },
  ]);
});
