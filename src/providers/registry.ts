import type { RouteProtocol } from '../contracts/settings.ts';
import type { ProviderAdapter } from './adapter.ts';

export const loadAdapter: Record<RouteProtocol, () => Promise<ProviderAdapter>> = {
  anthropic: () => import('./anthropic/adapter.ts'),
  'openai-chat': () => import('./openai/chat.ts'),
  'openai-responses': () => import('./openai/responses.ts'),
  gemini: () => import('./gemini/adapter.ts'),
  ollama: () => import('./ollama/adapter.ts'),
};
