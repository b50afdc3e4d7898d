import { expect, test } from 'vitest';
import { createProviderFixture, createUserMessage } from '../../test/support/model/provider-fixture.ts';
import type { Effort } from '../contracts/effort.ts';
import type { RouteProtocol } from '../contracts/settings.ts';

const PROMPT = [createUserMessage('go')];
const ADAPTIVE = { type: 'adaptive', display: 'summarized' };

async function getEffortFields(protocol: RouteProtocol, model: string, effort: Effort | undefined): Promise<object> {
  const { server, send } = await createProviderFixture(protocol, { model, effort });
  await send(PROMPT);
  const { thinking, output_config, reasoning, reasoning_effort, think, generationConfig } = server.requests[0]!.body;
  return { thinking, ...output_config, reasoning, reasoning_effort, think, ...generationConfig?.thinkingConfig };
}

test.each<[RouteProtocol, string, Effort | undefined, object]>([
  ['anthropic', 'claude-sonnet-5-6', undefined, { thinking: ADAPTIVE, effort: 'medium' }],
  ['anthropic', 'claude-sonnet-5-6', 'none', { thinking: ADAPTIVE, effort: 'low' }],
  ['anthropic', 'anthropic/claude-opus-4.8', undefined, { thinking: ADAPTIVE, effort: 'high' }],
  ['anthropic', 'claude-opus-4-8', 'none', { thinking: { type: 'disabled' } }],
  ['anthropic', 'claude-haiku-4-5', undefined, { thinking: { type: 'enabled', budget_tokens: 8192 } }],
  ['anthropic', 'claude-3-5-haiku-latest', 'high', {}],
  ['anthropic', 'kimi-k3', undefined, {}],
  ['openai-responses', 'gpt-6.2-sol', undefined, { reasoning: { effort: 'low', summary: 'auto' } }],
  ['openai-responses', 'gpt-5.4', undefined, { reasoning: { effort: 'medium', summary: 'auto' } }],
  ['openai-responses', 'gpt-5.4', 'ultra', { reasoning: { effort: 'xhigh', summary: 'auto' } }],
  ['openai-responses', 'gpt-4o', 'high', {}],
  ['openai-chat', 'qwen', undefined, {}],
  ['openai-chat', 'qwen', 'high', { reasoning_effort: 'high' }],
  ['openai-chat', 'anthropic/claude-sonnet-5.6', undefined, { reasoning_effort: 'medium' }],
  ['gemini', 'gemini-3.8-flash', undefined, { includeThoughts: true, thinkingLevel: 'HIGH' }],
  ['gemini', 'gemini-3.8-flash', 'low', { includeThoughts: true, thinkingLevel: 'LOW' }],
  ['gemini', 'gemini-2.5-pro', 'low', { includeThoughts: true, thinkingBudget: 2048 }],
  ['ollama', 'qwen', undefined, {}],
  ['ollama', 'qwen', 'minimal', { think: 'low' }],
  ['ollama', 'qwen', 'none', { think: false }],
])('on %s, %s with the effort %s gets %j', async (protocol, model, effort, expected) => {
  expect(await getEffortFields(protocol, model, effort)).toEqual(expected);
});

test.each([
  ['ollama', '"qwen" does not support thinking'],
  ['openai-chat', 'Unrecognized request argument supplied: reasoning_effort'],
] as const)('on %s, a rejected effort is dropped, with one notice', async (protocol, message) => {
  const { server, send, notices } = await createProviderFixture(protocol, { effort: 'high' });
  server.reply({ status: 400, body: { error: message } });
  await send(PROMPT);
  await send(PROMPT);

  expect(server.requests.map(({ raw }) => raw.includes('"high"'))).toEqual([true, false, false]);
  expect(notices).toMatchObject([{ code: 'effort_ignored' }]);
});

test('an organisation that may not request reasoning summaries keeps its effort', async () => {
  const { server, send } = await createProviderFixture('openai-responses', { effort: 'high' });
  const error = {
    message: 'Your organization must be verified to generate reasoning summaries.',
    param: 'reasoning.summary',
  };
  server.reply({ status: 400, body: { error } });
  await send(PROMPT);
  expect(server.requests[1]!.body.reasoning).toEqual({ effort: 'high' });
});

test('a thinking budget stays below a low output limit', async () => {
  const { server, send } = await createProviderFixture('anthropic', { model: 'claude-haiku-4-5', effort: 'high' });
  await send(PROMPT, { affordable: 5000 });
  await send(PROMPT, { affordable: 500 });
  expect(server.requests.map(({ body }) => body.thinking?.budget_tokens)).toEqual([2500, undefined]);
});
