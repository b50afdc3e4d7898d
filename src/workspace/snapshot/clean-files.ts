// Handles files that were clean when a snapshot was taken. Comparing the disk with the index saved at that time finds
// their changes, regardless of what was staged, committed or checked out since.
import { join } from 'node:path';
import { decodeRawPath } from '../fs/raw-path.ts';
import { runGit } from '../git/exec.ts';
import { detectLineEnding, convertLineEndings } from '../text/line-endings.ts';
import { readCheckedOutEntries, type ScratchIndex } from '../git/scratch-index.ts';
import { captureContent, type FileCapture, tryReserveBytes } from './capture.ts';
import type { SnapshotLimits } from './limits.ts';

export interface IndexedFile {
  path: string;
  /** Its on-disk size as recorded in the index, or 0 if unknown. */
  size: number;
}

/** `--debug` is the only way to get the recorded sizes. Each path is followed by indented lines. */
const LIST_ARGS = ['ls-files', '-z', '-t', '--debug', '--modified', '--others', '--exclude-standard'];
const RECORD_PATTERN = /(\S) ([^\0]*)\0((?: {2}.*\n)*)/g;

/** Returns the files that differ from the scratch index, and the files that are not in it. */
export async function compareWithIndex(
  root: string,
  scratch: ScratchIndex,
  signal: AbortSignal,
): Promise<{ modified: IndexedFile[]; others: string[] }> {
  const modified: IndexedFile[] = [];
  const others: string[] = [];
  const output = await runGit(root, LIST_ARGS, { env: scratch.env, signal });
  for (const [, tag, path = '', stat = ''] of decodeRawPath(output).matchAll(RECORD_PATTERN)) {
    if (tag === '?') others.push(path);
    else modified.push({ path, size: Number(/size: (\d+)/.exec(stat)?.[1] ?? 0) });
  }
  return { modified, others };
}

/** Recovers the bytes that `files` had on disk when the snapshot was taken. */
export async function recoverCleanFiles(
  root: string,
  scratch: ScratchIndex,
  files: IndexedFile[],
  modes: Map<string, number>,
  { budget, context }: SnapshotLimits,
): Promise<Map<string, FileCapture>> {
  const filesWithinBudget = files
    .toSorted((a, b) => a.size - b.size)
    .filter((file) => tryReserveBytes(budget, file.size));
  const paths = filesWithinBudget.map((file) => file.path);
  const entries = await readCheckedOutEntries(root, scratch, paths);
  const captures = new Map<string, FileCapture>();
  const fingerprint = 'in the index';
  for (const file of files) {
    const entry = entries.get(file.path);
    if (!entry) captures.set(file.path, { unstoredReason: 'too_large', fingerprint });
    else if (entry.kind === 'link')
      captures.set(file.path, { unstoredReason: 'link', fingerprint: entry.bytes.toString() });
    else if (entry.kind === 'file') {
      const bytes = await recoverOnDiskBytes(root, scratch, file, entry.bytes);
      const fields = { fingerprint, mode: modes.get(file.path) ?? (entry.executable ? 0o755 : 0o644) };
      captures.set(
        file.path,
        bytes
          ? captureContent(bytes, fields, context.isWithheld(join(root, file.path)))
          : { unstoredReason: 'converted', fingerprint },
      );
    }
  }
  return captures;
}

/**
 * Returns the file's original on-disk bytes, or null. With line ending conversion or a filter, several forms of a file
 * count as clean, and the recorded size identifies the original.
 */
async function recoverOnDiskBytes(
  root: string,
  { env }: ScratchIndex,
  file: IndexedFile,
  checkout: Buffer,
): Promise<Buffer | null> {
  if (file.size === 0 || file.size === checkout.length) return checkout;
  const lineEnding = detectLineEnding(checkout);
  const converted = lineEnding && convertLineEndings(checkout, lineEnding === '\n' ? '\r\n' : '\n');
  if (converted?.length === file.size) return converted;
  if (!file.path.isWellFormed()) return null;
  const stored = await runGit(root, ['cat-file', 'blob', `:0:${file.path}`], { env });
  return stored.length === file.size ? stored : null;
}
