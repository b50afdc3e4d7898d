// The endpoints that describe a server and its models.
import { estimateTokens } from './blocks.ts';
import { OLLAMA_DEFAULT_WINDOW } from './ollama.ts';
import type { FakeModelOptions } from './types.ts';
import { FakeProviderError, type WireJson } from './types.ts';

export function handleMetadataRequest(path: string, raw: string, options: FakeModelOptions): WireJson {
  const { models = ['fake'], window, emulate, modelFields } = options;
  if (path === '/v1/models') {
    const data = models.map((id) => ({ id, object: 'model', ...modelFields }));
    return { object: 'list', data, models: [], has_more: false };
  }
  if (path === '/v1beta/models') {
    return {
      models: models.map((id) => ({
        name: `models/${id}`,
        supportedGenerationMethods: ['generateContent'],
        ...modelFields,
      })),
    };
  }
  if (path.endsWith(':countTokens')) return { totalTokens: estimateTokens(raw) };
  if (path.endsWith('/count_tokens')) return { input_tokens: estimateTokens(raw) };
  if (path === '/api/tags') return { models: models.map((name) => ({ name, model: name })) };
  if (path === '/api/show') {
    return {
      model_info: { 'general.architecture': 'llama', 'llama.context_length': window ?? 131_072 },
      capabilities: ['completion', 'tools', 'vision'],
    };
  }
  if (path === '/api/ps' && emulate === 'ollama') {
    return { models: models.map((name) => ({ name, model: name, context_length: window ?? OLLAMA_DEFAULT_WINDOW })) };
  }
  if (path === '/props' && emulate === 'llama.cpp') {
    return { default_generation_settings: { n_ctx: window ?? 131_072 }, modalities: { vision: false } };
  }
  throw new FakeProviderError(`No endpoint matches the path ${path}.`, 404);
}
