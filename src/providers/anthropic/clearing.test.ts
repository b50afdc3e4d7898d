import { expect, test } from 'vitest';
import {
  createProviderFixture,
  createUserMessage,
  generateFiller,
} from '../../../test/support/model/provider-fixture.ts';
import type { ModelMessage } from '../../contracts/model.ts';
import { openModel } from '../open-model.ts';

/** Returns a fixture with a history of three steps. Each has signed reasoning and a result of 1,000 tokens. */
async function createToolHistory() {
  const fixture = await createProviderFixture('anthropic');
  const history: ModelMessage[] = [createUserMessage(generateFiller(1000))];
  for (const name of ['read', 'skill', 'read']) {
    fixture.server.reply({ reasoning: 'Think.', calls: [{ name, input: {} }] });
    const messages = fixture.toHistoryMessages(await fixture.send(history));
    for (const message of messages) if (message.role === 'tool') message.results[0]!.text = generateFiller(1000, 'r');
    history.push(...messages);
  }
  return { ...fixture, history };
}

test('the provider clears old results, keeps signed reasoning valid and reports what it cleared', async () => {
  const { server, send, history, toHistoryMessages } = await createToolHistory();
  const clearing = { keep: 1, excludeTools: ['skill'] };
  server.reply({ reasoning: 'More.', text: 'Done.' });

  const reply = await send(history, { clearing });
  await send([...history, ...toHistoryMessages(reply), createUserMessage('next')], { clearing });

  const getResultLengths = (messages: { role: string; text: string }[]) =>
    messages.filter(({ role }) => role === 'tool').map(({ text }) => text.length);
  expect(getResultLengths(server.requests[3]!.messages)).toEqual([4000, 4000, 4000]);
  expect(getResultLengths(server.requests[3]!.effective)).toEqual([22, 4000, 4000]);
  expect(reply.cleared).toEqual({ toolUses: 1, tokens: expect.closeTo(995, -1) });
});

test('a gateway that rejects clearing gets the request without it', async () => {
  const { server, send, history } = await createToolHistory();
  server.reply({ status: 400, body: { error: { message: 'context_management: Extra inputs are not permitted' } } });

  const reply = await send(history, { clearing: { keep: 1, excludeTools: [] } });

  expect([reply.cleared, server.requests[4]!.headers['anthropic-beta']]).toEqual([undefined, undefined]);
});

test('a boundary on a tool result gets a cache marker', async () => {
  const { server, send, history } = await createToolHistory();
  if (history[2]?.role === 'tool') history[2].results[0]!.boundary = true;
  await send(history);
  expect(server.requests[3]!.body.messages[2].content[0]).toMatchObject({ cache_control: { type: 'ephemeral' } });
});

test("another Claude model receives the thread's reasoning", async () => {
  const { server, route, env, call, history } = await createToolHistory();
  const model = await openModel(route, 'claude-sonnet-5-6', { env, probe: false });
  const { system, tools: toolNames, body } = server.requests[0]!;
  const tools = [
    { name: toolNames[0]!, description: body.tools[0].description, parameters: body.tools[0].input_schema },
  ];

  await model.send({ system, tools, messages: history, tokens: 0, context: null }, call);

  expect(server.requests[3]!.raw.match(/"type":"thinking"/g)).toHaveLength(3);
});
