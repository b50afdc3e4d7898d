// Finds the withheld files on disk. Matching by name does not catch a hard link to one, or a command that prints one.
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { Omission } from '../contracts/waybill.ts';
import { walkProjectTree } from '../config/project-tree.ts';
import { createDenyListChecker } from './deny-list.ts';

type WithheldScope = Pick<WorkspaceContext, 'workspace' | 'settings'>;

interface WithheldFile {
  /** `root` is the workspace or its origin checkout, and `path` is relative to it. */
  root: string;
  path: string;
}

const withheldPathsByInode = new WeakMap<WithheldScope, Map<string | undefined, string>>();

/** Lists the withheld files of the workspace and its origin checkout, breadth-first. */
export function listWithheldFiles({ workspace, settings }: WithheldScope): WithheldFile[] {
  const checkWithheld = createDenyListChecker(settings);
  return [...new Set([workspace.root, workspace.origin])].flatMap((root) =>
    walkProjectTree(root)
      .flatMap(({ directory, fileNames }) => fileNames.map((name) => directory + name))
      .filter(checkWithheld)
      .map((path) => ({ root, path })),
  );
}

/**
 * Returns the omission for a hard link to a withheld file, or null. Only a file with several links triggers a search.
 */
export function findHardLinkOmission(scope: WithheldScope, name: string): Omission | null {
  const inodeKey = getInodeKey(resolve(scope.workspace.root, name));
  if (inodeKey === undefined) return null;
  if (!withheldPathsByInode.has(scope))
    withheldPathsByInode.set(
      scope,
      new Map(listWithheldFiles(scope).map(({ root, path }) => [getInodeKey(join(root, path)), path])),
    );
  const original = withheldPathsByInode.get(scope)!.get(inodeKey);
  if (original === undefined) return null;
  return {
    code: 'never_send',
    message: `${name} is a hard link to ${original}, so it is never sent.`,
    remedy: 'If it is safe to send, replace the link with a copy.',
  };
}

/**
 * Returns the device and inode of a file with several hard links. Returns undefined for a single link, or if stat
 * fails, in which case reading fails too.
 */
function getInodeKey(absolute: string): string | undefined {
  try {
    const stats = statSync(absolute, { bigint: true });
    return stats.isFile() && stats.nlink > 1n ? `${stats.dev} ${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}
