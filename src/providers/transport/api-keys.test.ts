import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createProviderFixture, createUserMessage } from '../../../test/support/model/provider-fixture.ts';
import { PROTOCOLS, startFakeModel } from '../../../test/support/model/server.ts';

const PROMPT = [createUserMessage('go')];
const KEY = 'dummy-own-key-0001';
const OPTIONS_WITH_KEY = { route: { api_key_env: 'OWN_KEY' }, env: { OWN_KEY: ` ${KEY}\n` } };

async function startOtherServer() {
  const other = await startFakeModel();
  onTestFinished(() => other.close());
  return other;
}

describe.each(PROTOCOLS)('%s', (protocol) => {
  test("sends only the route's key, and no credentials that an SDK could find in process.env", async () => {
    const other = await startOtherServer();
    const credentials =
      'ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID GEMINI_API_KEY GOOGLE_API_KEY OLLAMA_API_KEY';
    for (const name of credentials.split(' ')) vi.stubEnv(name, 'foreign');
    for (const name of ['ANTHROPIC_CUSTOM_HEADERS', 'OPENAI_CUSTOM_HEADERS'])
      vi.stubEnv(name, 'Authorization: foreign\nX-Team: foreign');
    for (const name of ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL', 'GOOGLE_GEMINI_BASE_URL', 'OLLAMA_HOST'])
      vi.stubEnv(name, other.baseUrl(protocol));
    onTestFinished(() => void vi.unstubAllEnvs());
    const [keyless, keyed] = [
      await createProviderFixture(protocol),
      await createProviderFixture(protocol, OPTIONS_WITH_KEY),
    ];

    await keyless.send(PROMPT);
    await keyed.send(PROMPT);

    const [keylessHeaders, keyedHeaders] = [keyless.server.requests[0]!.headers, keyed.server.requests[0]!.headers];
    const header = protocol === 'anthropic' ? 'x-api-key' : protocol === 'gemini' ? 'x-goog-api-key' : 'authorization';
    expect(JSON.stringify(keylessHeaders)).not.toMatch(/foreign|authorization|key/i);
    expect(keyedHeaders).toEqual({
      ...keylessHeaders,
      host: keyedHeaders.host,
      [header]: header === 'authorization' ? `Bearer ${KEY}` : KEY,
    });
    expect([other.requests, other.otherRequests]).toEqual([[], []]);
  });

  test('redacts the key from an error that echoes it', async () => {
    const { server, send } = await createProviderFixture(protocol, OPTIONS_WITH_KEY);
    server.reply({ status: 401, body: { error: { message: `Bad key ${KEY}, shown as dummy-ow******0001.` } } });

    await expect(send(PROMPT)).rejects.toMatchObject({
      code: 'auth',
      message: expect.stringMatching(/: Bad key \[key\], shown as \[key\]\.$/),
      remedy: 'Check the key in OWN_KEY.',
    });
  });

  test('does not follow redirects', async () => {
    const other = await startOtherServer();
    const { server, send } = await createProviderFixture(protocol, OPTIONS_WITH_KEY);
    server.reply((request) => ({ status: 307, headers: { location: other.baseUrl('ollama') + request.path } }));

    await expect(send(PROMPT)).rejects.toMatchObject({ code: 'rejected', remedy: expect.stringContaining('base_url') });
    expect(other.requests).toEqual([]);
  });
});

test('redacts the request from a validation error that echoes it', async () => {
  const { server, send } = await createProviderFixture('openai-chat');
  server.reply({ status: 400, body: { message: "[{'msg': 'Extra inputs are not permitted', 'input': 'FILE BODY'}]" } });
  await expect(send(PROMPT)).rejects.toMatchObject({ message: expect.stringMatching(/not permitted', …$/) });
});
