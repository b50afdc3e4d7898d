import { lstatSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/**
 * Returns `absolutePath` with each missing name replaced by the one canonically equivalent name in its directory. macOS
 * writes `é` as two code points and keyboards type one, and other file systems treat those as different names.
 */
export function resolveEquivalentPath(absolutePath: string): string {
  if (!/\P{ASCII}/u.test(absolutePath)) return absolutePath;
  try {
    if (lstatSync(absolutePath, { throwIfNoEntry: false })) return absolutePath;
    const directory = resolveEquivalentPath(dirname(absolutePath));
    const name = basename(absolutePath);
    const entries = lstatSync(directory, { throwIfNoEntry: false }) ? readdirSync(directory) : [];
    const normalizedName = name.normalize();
    const equivalents = entries.filter((entry) => entry.normalize() === normalizedName);
    return join(directory, equivalents.length === 1 ? equivalents[0]! : name);
  } catch {
    // The caller's own access to the path reports the error.
    return absolutePath;
  }
}
