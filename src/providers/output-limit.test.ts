import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getOutputLimit } from '../../test/support/model/output-limit.ts';
import { createProviderFixture, createUserMessage, generateFiller } from '../../test/support/model/provider-fixture.ts';
import { PROTOCOLS } from '../../test/support/model/server.ts';

const PROMPT = [createUserMessage('go')];

test.each(PROTOCOLS)('on %s, a reply never exceeds the affordable tokens, whatever the maximum', async (protocol) => {
  const maximumArbitrary = fc.constantFrom(4096, 8000, 16_384, 200_000);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 16, max: 150_000 }), maximumArbitrary, async (affordable, maxOutputTokens) => {
      const { send } = await createProviderFixture(protocol, {
        model: 'unlisted',
        route: { context_tokens: 1_000_000 },
        server: { maxOutputTokens, intercept: () => ({ text: 'x', usage: { output_tokens: maxOutputTokens } }) },
      });
      const { usage } = await send(PROMPT, { affordable });
      expect(usage.output_tokens).toBe(Math.min(affordable, maxOutputTokens, 64_000));
    }),
    { numRuns: 10 },
  );
});

test('a limit that a server counts as part of the window is lowered, and a real overflow is still reported', async () => {
  const { server, send } = await createProviderFixture('openai-chat');
  const createOverflow = (detail: string) => ({
    status: 400,
    body: { message: `This model's maximum context length is 32768 tokens. However, ${detail}` },
  });
  server.reply(createOverflow('you requested 40010 tokens (10 in the messages, 40000 in the completion).'), {
    text: 'ok',
  });
  await send(PROMPT, { affordable: 40_000 });
  server.reply(createOverflow('your request has 35000 input tokens.'));

  await expect(send(PROMPT, { affordable: 40_000 })).rejects.toMatchObject({ code: 'context_overflow' });
  expect(server.requests.map(getOutputLimit)).toEqual([40_000, 20_000, 20_000]);
});

test('a retry gets only the tokens that the failed attempt left', async () => {
  const prices = { 'claude-sonnet-5-5': { input: 0, output: 10 } };
  const { server, send } = await createProviderFixture('anthropic', { route: { prices } });
  server.reply({ reasoning: generateFiller(3000), streamError: 529 });
  await send(PROMPT, { affordable: 10_000 });
  expect(getOutputLimit(server.requests[1]!)).toBeLessThanOrEqual(7000);
});
