import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { createRefusalError } from '../../contracts/errors.ts';
import type { IgnoredPath, ListOptions } from './listing-types.ts';
import { readResolvedFile } from './read.ts';

const IGNORE_OPTIONS = { ignorecase: false, allowRelativePaths: true };

/** The rules of one `.gitignore`. `prefix` is its directory with a trailing slash, or empty at the root. */
interface IgnoreLayer {
  prefix: string;
  rules: Ignore;
}

/** Lists a directory that is not in a repository, applying `.gitignore` files from the root down as git would. */
export async function walkDirectory(
  root: string,
  directory: string,
  { keep: filter, limit = Infinity }: ListOptions,
): Promise<{ files: string[]; ignored: IgnoredPath[] }> {
  const files: string[] = [];
  const ignored: IgnoredPath[] = [];
  const requestedPrefix = directory === '.' ? '' : `${directory}/`;
  const pending = [{ prefix: '', layers: [] as IgnoreLayer[] }];

  for (let next = pending.pop(); next && files.length <= limit; next = pending.pop()) {
    const { prefix } = next;
    const entries = await readdir(join(root, prefix), { withFileTypes: true }).catch(() => null);
    if (!entries) {
      // The unreadable directory is listed, so that reading it reports an omission.
      files.push(prefix.slice(0, -1) || '.');
      continue;
    }
    const hasRules = entries.some((entry) => entry.name === '.gitignore' && entry.isFile());
    const layers = hasRules ? [readIgnoreLayer(root, prefix), ...next.layers] : next.layers;
    for (const entry of entries) {
      const path = prefix + entry.name + (entry.isDirectory() ? '/' : '');
      if (
        entry.name === '.git' ||
        !(path.startsWith(requestedPrefix) || (entry.isDirectory() && requestedPrefix.startsWith(path)))
      )
        continue;
      const rule = findIgnoreRule(path, layers);
      if (rule) ignored.push(rule);
      else if (entry.isDirectory())
        pending.push({ prefix: path, layers: layers.map((layer) => unignoreDirectory(layer, path)) });
      else if ((entry.isFile() || entry.isSymbolicLink()) && (filter?.(path) ?? true)) files.push(path);
    }
  }
  return { files, ignored };
}

/**
 * Reads the `.gitignore` at `prefix`. Throws if it is unreadable, since continuing without its rules would list files
 * that should be excluded.
 */
function readIgnoreLayer(root: string, prefix: string): IgnoreLayer {
  const path = `${prefix}.gitignore`;
  const file = readResolvedFile({ path, absolute: join(root, path) });
  if (!file.ok) throw createRefusalError(file.omission.code, file.omission.message, 'Repair or remove it.');
  return { prefix, rules: ignore(IGNORE_OPTIONS).add(new TextDecoder().decode(file.bytes)) };
}

/**
 * Returns `layer` with `directory` re-included. The library ignores everything in an ignored directory, so it needs a
 * negation when a nearer `.gitignore` re-includes it.
 */
function unignoreDirectory(layer: IgnoreLayer, directory: string): IgnoreLayer {
  const path = directory.slice(layer.prefix.length);
  if (!layer.rules.ignores(path)) return layer;
  return { ...layer, rules: ignore(IGNORE_OPTIONS).add([layer.rules, `!/${path.replace(/[\\*?[\]]/g, '\\$&')}`]) };
}

/** Returns the rule that ignores `path`, or null. The nearest `.gitignore` with a matching rule takes precedence. */
function findIgnoreRule(path: string, layers: IgnoreLayer[]): IgnoredPath | null {
  for (const { prefix, rules } of layers) {
    const result = rules.test(path.slice(prefix.length));
    if (result.ignored) return { path, source: `${prefix}.gitignore`, pattern: result.rule?.pattern ?? '' };
    if (result.unignored) return null;
  }
  return null;
}
