import { hash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomic } from './atomic-write.ts';
import { ignoreErrors } from './ignore-errors.ts';

/** One value in a disposable file. An I/O error or a corrupt file is a cache miss, never a failure. */
export interface JsonCache<Value> {
  read(): Value | undefined;
  write(value: Value): void;
  remove(): void;
}

/** Opens the entry for `key` in `cacheDirectory/namespace`. Put everything that invalidates the value in `key`. */
export function openJsonCache<Value>(cacheDirectory: string, namespace: string, key: unknown[]): JsonCache<Value> {
  const path = join(cacheDirectory, namespace, `${hash('sha256', JSON.stringify(key)).slice(0, 32)}.json`);
  return {
    read: () => ignoreErrors(() => JSON.parse(readFileSync(path, 'utf8')) as Value),
    write: (value) => ignoreErrors(() => writeAtomic(path, JSON.stringify(value), { disposable: true })),
    remove: () => ignoreErrors(() => rmSync(path)),
  };
}
