import { expect, test } from 'vitest';
import { createProviderFixture, createTestRoute } from '../../test/support/model/provider-fixture.ts';
import { createTempDirectory } from '../../test/support/repo.ts';
import { loadUserSettings } from '../config/user.ts';
import { findDefaultHostedModel, findRouteProblem, findDefaultOllamaModel } from './catalog.ts';

test.each([
  [{ api_key_env: 'KEY' }, { KEY: 'dummy\n' }, undefined],
  [{ base_url: 'http://127.0.0.1:1/v1' }, {}, undefined],
  [{ api_key_env: 'KEY' }, { KEY: ' ', OPENAI_API_KEY: 'dummy' }, 'no_key'],
  [{ api_key_env: 'KEY' }, { KEY: '“dummy”' }, 'bad_key'],
  [{ api_key_env: 'KEY', enabled: false }, { KEY: 'dummy' }, 'route_disabled'],
  [{ base_url: 'localhost:8080' }, {}, 'bad_address'],
  [{}, { OPENAI_API_KEY: 'dummy' }, 'bad_address'],
])('a route with %j in %j has the problem %s', (settings, env, code) => {
  const problem = findRouteProblem(createTestRoute('openai-chat', settings), env);
  expect(problem?.code).toBe(code);
  expect(JSON.stringify(problem)).not.toContain('dummy');
});

test.each([
  [{}, null],
  [{ GEMINI_API_KEY: 'dummy' }, 'gemini/gemini-3.8-flash'],
  [{ GEMINI_API_KEY: 'dummy', OPENAI_API_KEY: 'dummy', ANTHROPIC_API_KEY: '' }, 'openai/gpt-6.2-sol'],
  [{ OPENAI_API_KEY: 'dummy', ANTHROPIC_API_KEY: 'dummy' }, 'anthropic/claude-sonnet-5-6'],
  [{ OPENROUTER_API_KEY: 'dummy' }, 'openrouter/anthropic/claude-sonnet-5.6'],
])('with %j the default is %s', async (keys, model) => {
  const env = { WAYBILL_HOME: createTempDirectory(), ...keys };
  expect(findDefaultHostedModel(await loadUserSettings(env), env)).toBe(model);
});

test('Ollama is the default only while it is running', async () => {
  const { server } = await createProviderFixture('ollama', { server: { models: ['qwen:8b', 'older'] } });
  const env = { WAYBILL_HOME: createTempDirectory(), OLLAMA_HOST: server.baseUrl('ollama') };
  const settings = await loadUserSettings(env);

  expect(await findDefaultOllamaModel(settings, env)).toBe('ollama/qwen:8b');
  await server.close();
  expect(await findDefaultOllamaModel(settings, env)).toBeNull();
});

test('a managed route never becomes the default automatically', async () => {
  const { server } = await createProviderFixture('ollama');
  const env = { WAYBILL_HOME: createTempDirectory(), OLLAMA_HOST: server.baseUrl('ollama'), OPENAI_API_KEY: 'dummy' };
  const settings = await loadUserSettings(env);
  for (const route of Object.values(settings.routes)) route.command = ['serve'];

  expect([findDefaultHostedModel(settings, env), await findDefaultOllamaModel(settings, env)]).toEqual([null, null]);
});
