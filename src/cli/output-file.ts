import { closeSync, openSync, readSync, type Stats, statSync } from 'node:fs';
import { listStoreFiles } from '../app/recovery.ts';
import { createUsageError } from '../contracts/errors.ts';
import type { Cli } from './cli.ts';

/** How each kind of output starts. */
const OUTPUT_SIGNATURES = {
  pack: /^<(?:file|instructions|omitted)-[0-9a-f]{16}\b/,
  export:
    /^(?:# .*\n\n## \d+\. (?:user|assistant|context|summary|tool)(?:, .*| \(\w+\))?\n|\{\s+"thread": \{\s+"id": "t)/,
  report: /^\{\s+"waybill": "[^"]+",\s+"generated_at": /,
  schema: /^\{\s+"\$schema": "[^"]+",\s+"title": "Waybill /,
};

const SIGNATURE_BYTES = 2048;

/**
 * Resolves the path of an output option. Unless `force` is set, throws if writing there would replace anything but an
 * empty file or an earlier output of the same `kind`. The store is never replaced.
 */
export function resolveOutputPath(
  cli: Cli,
  rawPath: string,
  kind: keyof typeof OUTPUT_SIGNATURES,
  force = false,
): string {
  const path = cli.resolvePath(rawPath);
  const stats = findFileStats(path);
  if (!stats) return path;
  const storeFiles = listStoreFiles(cli.home).map(findFileStats);
  if (storeFiles.some((file) => file?.ino === stats.ino && file.dev === stats.dev))
    throw createUsageError(
      'file_exists',
      `${rawPath} is Waybill's store. It was not changed.`,
      'Name another output file.',
    );
  if (force || stats.size === 0 || OUTPUT_SIGNATURES[kind].test(readSignature(path))) return path;
  throw createUsageError(
    'file_exists',
    `${rawPath} exists and is not an earlier ${kind}, so writing there would destroy it. It was not changed.`,
    'Name another output file, or replace it with --force.',
  );
}

/** Returns undefined unless `path` is a regular file. The write reports an invalid path. */
function findFileStats(path: string): Stats | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

function readSignature(path: string): string {
  const buffer = Buffer.alloc(SIGNATURE_BYTES);
  const descriptor = openSync(path, 'r');
  try {
    return buffer.toString('utf8', 0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}
