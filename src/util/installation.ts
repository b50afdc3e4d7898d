import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/**
 * The working directory for system programs. Windows searches the current directory before PATH, and that may be an
 * untrusted repository.
 */
export const SAFE_WORKING_DIRECTORY: string = dirname(process.execPath);

/**
 * Returns a path in the built package. This module is two directories below the package root, both in `src/util` and in
 * `dist/lib`.
 */
export function getDistPath(...segments: string[]): string {
  return join(fileURLToPath(new URL('../../dist', import.meta.url)), ...segments);
}
