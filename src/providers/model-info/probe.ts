// Queries a local server for its type and context window. These functions never throw and never load a model.
import { type Endpoint, OLLAMA_WINDOW } from '../route.ts';
import { ProviderError } from '../transport/provider-error.ts';
import { withTransport } from '../transport/http-transport.ts';

export interface LocalServerInfo {
  server: 'llama.cpp' | 'ollama';
  window: number;
  /**
   * The upper bound for a configured window: the model's trained context length, or the window that it is running with.
   */
  ceiling: number | undefined;
  images: boolean | undefined;
}

interface LlamaCppPropsResponse {
  default_generation_settings?: { n_ctx?: unknown };
  modalities?: { vision?: boolean };
}

interface OllamaShowResponse {
  parameters?: string;
  model_info?: Record<string, unknown>;
  capabilities?: string[];
}

interface OllamaListResponse {
  models?: { name: string; context_length?: unknown; remote_host?: string }[];
}

const PROBE_TIMEOUT_MS = 1500;
/** Ollama's default window on a machine with less than 24 GiB of video memory. */
const OLLAMA_MIN_DEFAULT_WINDOW = 4096;

/** Returns null for a server that is neither llama.cpp nor Ollama, and undefined for one that did not respond. */
export async function probeLocalServer(endpoint: Endpoint, model: string): Promise<LocalServerInfo | null | undefined> {
  const fetchJson = createJsonFetcher(endpoint);
  try {
    if (endpoint.route.protocol === 'ollama') {
      const showResponse = await fetchJson<OllamaShowResponse>('/api/show', { model });
      return showResponse && { server: 'ollama', ...parseOllamaInfo(showResponse, OLLAMA_WINDOW) };
    }

    const props = await fetchJson<LlamaCppPropsResponse>('/props');
    const window = toPositiveInteger(props?.default_generation_settings?.n_ctx);
    if (window) return { server: 'llama.cpp', window, ceiling: window, images: props?.modalities?.vision };

    const running = (await fetchJson<OllamaListResponse>('/api/ps'))?.models;
    if (!Array.isArray(running)) return null;
    const runningWindow = toPositiveInteger(
      running.find(({ name }) => name === model || name === `${model}:latest`)?.context_length,
    );
    const expected = parseOllamaInfo(
      (await fetchJson<OllamaShowResponse>('/api/show', { model })) ?? {},
      OLLAMA_MIN_DEFAULT_WINDOW,
    );
    return { server: 'ollama', ...expected, ...(runningWindow && { window: runningWindow, ceiling: runningWindow }) };
  } catch {
    return undefined;
  }
}

/** Returns the most recently modified local model that can call tools. Cloud models are never chosen automatically. */
export async function findUsableOllamaModel(endpoint: Endpoint): Promise<string | undefined> {
  const fetchJson = createJsonFetcher(endpoint);
  try {
    for (const { name, remote_host } of (await fetchJson<OllamaListResponse>('/api/tags'))?.models ?? []) {
      if (
        !remote_host &&
        (await fetchJson<OllamaShowResponse>('/api/show', { model: name }))?.capabilities?.includes('tools')
      )
        return name;
    }
  } catch {
    // Ollama is not running.
  }
  return undefined;
}

/**
 * Parses an `/api/show` response. A Modelfile's `num_ctx` overrides `defaultWindow`, and the trained context length
 * caps both.
 */
function parseOllamaInfo(showResponse: OllamaShowResponse, defaultWindow: number): Omit<LocalServerInfo, 'server'> {
  const info = showResponse.model_info ?? {};
  const trainedWindow = toPositiveInteger(info[`${info['general.architecture']}.context_length`]);
  const modelfileWindow = toPositiveInteger(Number(/^num_ctx\s+(\d+)/m.exec(showResponse.parameters ?? '')?.[1]));
  return {
    window: Math.min(modelfileWindow ?? defaultWindow, trainedWindow ?? Infinity),
    ceiling: trainedWindow,
    images: showResponse.capabilities?.includes('vision'),
  };
}

/**
 * Returns a function that fetches JSON from the server, or null if the path is unsupported. All of its calls share one
 * timeout.
 */
export function createJsonFetcher(
  endpoint: Endpoint,
  root: string = endpoint.baseUrl.replace(/\/v1$/, ''),
  timeoutMs: number = PROBE_TIMEOUT_MS,
): <T>(path: string, body?: object) => Promise<T | null> {
  const signal = AbortSignal.timeout(timeoutMs);
  return async <T>(path: string, body?: object) => {
    const init = body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    try {
      return await withTransport(
        endpoint,
        signal,
        async (transport) => (await (await transport.fetch(root + path, init)).json()) as T,
      );
    } catch (error) {
      if (error instanceof ProviderError && (error.kind === 'cut' || (error.kind === 'status' && error.status !== 503)))
        return null;
      throw error;
    }
  };
}

export function toPositiveInteger(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isInteger(value) && value > 0 ? value : undefined;
}
