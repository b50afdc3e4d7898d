import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Browser, Page } from 'playwright-core';
import { computeMedian, TEMP_DIRECTORY, buildWaybillCommand } from '../measure.ts';
import { ensureGeneratedRepository } from '../fixtures.ts';

const LARGE_REPOSITORY_FILE_COUNT = 50_000;

export interface WebBenchmarkContext {
  browser: Browser;
  printRow(label: string, measured: string, target: string): void;
}

export interface BenchmarkServer {
  origin: string;
  cookie: string;
  readyMs: number;
  /** Sends an API request and reads the whole response. Uses POST if `body` is given, otherwise GET. */
  request(path: string, body?: object): Promise<void>;
  stop(): Promise<unknown>;
}

/** The base URL of a route that is only used for previews and never contacted. */
export const UNUSED_MODEL_URL = 'http://127.0.0.1:9/v1';

export function createMinimalEnv(env: Record<string, string>): NodeJS.ProcessEnv {
  return { PATH: process.env.PATH, HOME: TEMP_DIRECTORY, ...env };
}

export async function startServer(cwd: string, env: Record<string, string>): Promise<BenchmarkServer> {
  const startTime = performance.now();
  const [program = '', ...args] = buildWaybillCommand('ui', '--port', '0', '--no-open', '--json');
  const child = spawn(program, args, { cwd, env: createMinimalEnv(env), stdio: ['ignore', 'pipe', 'inherit'] });
  const kill = (): boolean => child.kill();
  process.once('exit', kill);
  const { url } = JSON.parse(String((await once(child.stdout, 'data'))[0]));
  const { headers } = await fetch(url, { redirect: 'manual' });
  const [origin, cookie] = [new URL(url).origin, headers.get('set-cookie')?.split(';')[0] ?? ''];
  return {
    origin,
    cookie,
    readyMs: performance.now() - startTime,
    async request(path, body) {
      const response = await fetch(`${origin}/api${path}`, {
        method: body ? 'POST' : 'GET',
        headers: { cookie, 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
      });
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    },
    stop: () => (process.off('exit', kill), kill(), once(child, 'exit')),
  };
}

export async function openPage(browser: Browser, { origin, cookie }: BenchmarkServer, path: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const [name = '', value = ''] = cookie.split('=');
  page.setDefaultTimeout(120_000);
  await page.context().addCookies([{ name, value, url: origin }]);
  await page.goto(origin + path);
  return page;
}

export function formatMedianAndMax(samples: number[]): string {
  return `median ${computeMedian(samples).toFixed(0)} ms, worst ${Math.max(...samples).toFixed(0)} ms`;
}

export function ensureLargeRepository(): string {
  return ensureGeneratedRepository(LARGE_REPOSITORY_FILE_COUNT);
}
