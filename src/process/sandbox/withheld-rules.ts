import { hash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { LIMITS } from '../../contracts/limits.ts';
import { encodePath, isAtOrUnder } from './paths.ts';
import type { PathRule } from './policy.ts';
import { walkFiles, type WithheldEntry } from './workspace-scanner.ts';

const MODIFIED_PLACEHOLDER = '# Waybill withholds this file from commands. It has uncommitted changes.\n';
/** The files of a withheld directory that a command can list. */
const MAX_LISTED_FILES = 2000;

/** The withheld entries that one access level masks, with the files that each stands for. */
export interface Mask extends WithheldEntry {
  files: string[];
  /** Set if the directory is masked only because it holds too many withheld files to mask individually. */
  isCollapsed?: boolean;
}

/** Returns at most `LIMITS.sandboxMounts` masks. Past that, the directories with the most entries are masked whole. */
export function planMasks(root: string, entries: WithheldEntry[]): Mask[] {
  const directories = entries.filter((entry) => entry.isDirectory);
  let masks: Omit<Mask, 'files'>[] = entries.filter(
    (entry) => !directories.some(({ path }) => entry.path !== path && isAtOrUnder(entry.path, path)),
  );
  while (masks.length > LIMITS.sandboxMounts) {
    const groups = [...Map.groupBy(masks, ({ path }) => dirname(path))].filter(([path]) => isAtOrUnder(path, root));
    const [path = root] = groups.toSorted((a, b) => b[1].length - a[1].length || b[0].length - a[0].length)[0] ?? [];
    masks = masks.filter((mask) => !isAtOrUnder(mask.path, path));
    masks.push({ path, kind: 'secret', isDirectory: true, identity: 'collapsed', isCollapsed: true });
    if (path === root) break;
  }
  const listFiles = ({ path, isDirectory }: WithheldEntry): string[] => {
    if (!isDirectory) return [path];
    return isAtOrUnder(path, root) ? walkFiles(path).take(MAX_LISTED_FILES).toArray() : [];
  };
  return masks.map((mask) => ({ ...mask, files: listFiles(mask) }));
}

/**
 * Returns the rules that make `masks` unreadable. A directory is replaced by a copy with the same names and no content.
 * Git fails on a changed file that it cannot read, so each of `modifiedFiles` is a readable placeholder instead.
 */
export function createMaskRules(masks: Mask[], modifiedFiles: Set<string>, directory: string): PathRule[] {
  const writeStandIn = (path: string, isModified: boolean): void => {
    mkdirSync(encodePath(dirname(path)), { recursive: true });
    writeFileSync(encodePath(path), isModified ? MODIFIED_PLACEHOLDER : '', { mode: isModified ? 0o444 : 0 });
  };
  return masks.map(({ path, isDirectory, files }): PathRule => {
    if (!isDirectory && !modifiedFiles.has(path)) return { type: 'deny', path };
    const entries = files.map((file) => [relative(path, file), modifiedFiles.has(file)] as const);
    const source = join(directory, hash('sha256', JSON.stringify(entries)).slice(0, 16));
    if (!existsSync(source)) {
      if (isDirectory) mkdirSync(source, { recursive: true });
      for (const [name, isModified] of entries) writeStandIn(join(source, name), isModified);
    }
    return { type: 'read', path, source };
  });
}
