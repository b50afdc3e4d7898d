import { hc, type ClientResponse } from 'hono/client';
import { createOperationError, type Problem, WaybillError } from '../../src/contracts/errors.ts';
import type { Api } from '../../src/server/api.ts';
import { getPageKey } from './page-key.ts';

export type ApiClient = ReturnType<typeof hc<Api>>;

/** The data that one of the client's calls resolves to. */
export type ResponseData<Call extends (...args: never[]) => Promise<unknown>> =
  Awaited<ReturnType<Call>> extends ClientResponse<infer Data, number, string> ? Data : never;

/** Creates an API client bound to `project`. A failed call rejects with a `WaybillError`. */
export function createApiClient(project: string | undefined, signal?: AbortSignal): ApiClient {
  return hc<Api>(`${location.origin}/api`, {
    async fetch(input: RequestInfo | URL, init?: RequestInit) {
      const url = new URL(String(input));
      url.searchParams.set('key', getPageKey());
      if (project) url.searchParams.set('project', project);
      const response = await fetch(url, { ...init, signal }).catch(() => {
        throw createOperationError(
          'offline',
          'The workbench server is not responding.',
          'Start it again with: waybill ui',
        );
      });
      if (response.ok) return response;
      const { error }: { error: Problem } = await response.json();
      throw new WaybillError('failed', error);
    },
  });
}

export async function readJson<T>(call: Promise<{ json(): Promise<T> }>): Promise<T> {
  return (await call).json();
}

export async function readText(call: Promise<{ arrayBuffer(): Promise<ArrayBuffer> }>): Promise<string> {
  return decodeUtf8(await (await call).arrayBuffer());
}

/** Decodes `bytes` as UTF-8, keeping a leading byte order mark, which `Response.text` would drop. */
export function decodeUtf8(bytes: ArrayBuffer): string {
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
}
