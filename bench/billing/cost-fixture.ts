// What the billing benchmarks share: an app whose default model is a fake server, and the price of a request.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../../src/app/app.ts';
import { openApp } from '../../src/app/open-app.ts';
import { type FakeModel, startFakeModel } from '../../test/support/model/server.ts';
import type { BilledUsage, FakeModelOptions } from '../../test/support/model/types.ts';
import { TEMP_DIRECTORY } from '../measure.ts';

export const BYTES_PER_TOKEN = 4;
const CACHE_WRITE_MULTIPLIER = 1.25;
const CACHE_READ_MULTIPLIER = 0.1;

export interface BillingFixture {
  app: App;
  model: FakeModel;
  /** The project's directory. */
  root: string;
  close(): Promise<void>;
}

/** `route` holds additional lines for `[routes.fake]`. The app and the server share the clock `options.now`. */
export async function openBillingFixture(
  modelName: string,
  route: string,
  options: FakeModelOptions,
): Promise<BillingFixture> {
  const model = await startFakeModel(options);
  const directory = realpathSync(mkdtempSync(join(TEMP_DIRECTORY, 'cost-')));
  const [home, root] = [join(directory, 'home'), join(directory, 'project')];
  for (const path of [home, root]) mkdirSync(path);
  writeFileSync(
    join(home, 'config.toml'),
    `default_model = "fake/${modelName}"\n[routes.fake]\nprotocol = "anthropic"\nbase_url = "${model.baseUrl('anthropic')}"\n${route}`,
  );
  const app = openApp({ env: { PATH: process.env.PATH, WAYBILL_HOME: home }, now: options.now });
  const close = async (): Promise<void> => {
    await app.close();
    await model.close();
    rmSync(directory, { recursive: true });
  };
  return { app, model, root, close };
}

export function createFillerText(prefix: string, tokens: number): string {
  return prefix.padEnd(tokens * BYTES_PER_TOKEN, ' and');
}

/** Returns the input bill of a request, in tokens at the plain input price. */
export function computeInputBill(usage: Omit<BilledUsage, 'output_tokens'>): number {
  const { input_tokens, cache_read_tokens: read, cache_write_tokens: write } = usage;
  return input_tokens - read - write + CACHE_READ_MULTIPLIER * read + CACHE_WRITE_MULTIPLIER * write;
}

export function sumValues(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
