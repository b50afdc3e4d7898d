import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileEntry } from '../../fs/entry.ts';
import { tryRunGit } from '../exec.ts';
import { detectLineEnding, convertLineEndings } from '../../text/line-endings.ts';
import { withScratchIndex } from '../scratch-index.ts';

/** One path at the worktree's base, in the checkout (`ours`) and in the worktree (`theirs`). Null where it is missing. */
export type MergeSides = Record<'base' | 'ours' | 'theirs', FileEntry | null>;

export async function mergeEntry(checkoutRoot: string, sides: MergeSides): Promise<FileEntry | null | 'conflict'> {
  const { base, ours, theirs } = matchOurLineEndings(sides);
  let merged = hasSameContent(ours, base) ? theirs : ours;
  if (!hasSameContent(merged, theirs) && !hasSameContent(theirs, base)) {
    if (base?.kind !== 'file' || ours?.kind !== 'file' || theirs?.kind !== 'file') return 'conflict';
    const bytes = await mergeText(checkoutRoot, { ours: ours.bytes, base: base.bytes, theirs: theirs.bytes });
    if (bytes === null) return 'conflict';
    merged = { ...ours, bytes };
  }
  const modeSource = ours && theirs?.executable === base?.executable ? ours : theirs;
  return merged && { ...merged, executable: modeSource?.executable ?? merged.executable };
}

export function hasSameContent(a: FileEntry | null, b: FileEntry | null): boolean {
  return a === null || b === null ? a === b : a.kind === b.kind && a.bytes.equals(b.bytes);
}

/**
 * Converts `base` and `theirs` to the line ending of `ours`. With git's line ending conversion, a new worktree can
 * differ from the checkout, which is not a change to merge.
 */
function matchOurLineEndings(sides: MergeSides): MergeSides {
  const getLineEnding = (entry: FileEntry | null) => (entry?.kind === 'file' ? detectLineEnding(entry.bytes) : null);
  const [ourEnding, baseEnding] = [getLineEnding(sides.ours), getLineEnding(sides.base)];
  if (!ourEnding || !baseEnding || ourEnding === baseEnding) return sides;
  const convertEntry = (entry: FileEntry | null) =>
    entry && getLineEnding(entry) ? { ...entry, bytes: convertLineEndings(entry.bytes, ourEnding) } : entry;
  return { base: convertEntry(sides.base), ours: sides.ours, theirs: convertEntry(sides.theirs) };
}

/** Runs a three-way merge of `versions`. Returns null if the changes overlap or the file is binary. */
function mergeText(checkoutRoot: string, versions: Record<keyof MergeSides, Buffer>): Promise<Buffer | null> {
  return withScratchIndex(null, async ({ directory }) => {
    const files = (['ours', 'base', 'theirs'] as const).map((name) => {
      writeFileSync(join(directory, name), versions[name]);
      return join(directory, name);
    });
    const { code, stdout } = await tryRunGit(checkoutRoot, ['merge-file', '--stdout', ...files]);
    return code === 0 ? stdout : null;
  });
}
