// A killed process cannot remove its temporary files, so each is first recorded by a marker file in the Waybill home,
// for the next process to clean up. Marker errors are ignored: a full or read-only home must not block a write
// elsewhere, and a failed removal is retried by the next process.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { ignoreErrors } from './ignore-errors.ts';

/**
 * A marker has the same name as its temporary file, and contains that file's directory. A file whose name does not
 * match this pattern is never removed.
 */
const TEMP_NAME_PATTERN = /^\.waybill-(\d+)-[0-9a-f]{12}\.tmp$/;

export interface TempPath {
  path: string;
  /** Removes whatever is still at `path`. */
  remove(this: void): void;
}

let markerDirectory: string | undefined;

/** Reserves a temporary path in `directory`. Nothing is created there. */
export function reserveTempPath(directory: string): TempPath {
  const name = `.waybill-${process.pid}-${randomBytes(6).toString('hex')}.tmp`;
  const path = resolve(directory, name);
  const markerPath = markerDirectory && join(markerDirectory, name);
  if (markerPath) ignoreErrors(() => writeFileSync(markerPath, resolve(directory)));
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
      if (markerPath) ignoreErrors(() => rmSync(markerPath, { force: true }));
    },
  };
}

/** Creates a private directory inside `parent`. If this process is killed, the next one removes it. */
export function createTempDirectory(parent: string): TempPath & Disposable {
  const directory = reserveTempPath(parent);
  try {
    mkdirSync(directory.path, { mode: 0o700 });
  } catch (error) {
    directory.remove();
    throw error;
  }
  return { ...directory, [Symbol.dispose]: directory.remove };
}

/** Calls `callback` with a new private directory inside `parent`, and removes the directory afterwards. */
export function withTempDirectory<T>(parent: string, callback: (directory: string) => T): T {
  using directory = createTempDirectory(parent);
  return callback(directory.path);
}

/**
 * Records this process's temporary files in `directory` from now on, and removes those of processes that have exited.
 */
export function initTempFileTracking(directory: string, isAlive: (pid: number) => boolean): void {
  markerDirectory = directory;
  ignoreErrors(() => {
    if (!existsSync(directory)) return mkdirSync(directory, { mode: 0o700 });
    for (const name of readdirSync(directory)) {
      const pid = TEMP_NAME_PATTERN.exec(name)?.[1];
      if (pid && !isAlive(Number(pid))) ignoreErrors(() => removeOrphanedTempFile(directory, name));
    }
  });
}

function removeOrphanedTempFile(directory: string, name: string): void {
  const parentDirectory = readFileSync(join(directory, name), 'utf8');
  if (isAbsolute(parentDirectory)) rmSync(join(parentDirectory, name), { recursive: true, force: true });
  rmSync(join(directory, name));
}
