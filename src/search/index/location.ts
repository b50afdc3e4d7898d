// Each workspace has a directory in the cache, with its index and a file that records the workspace's root.
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hash, randomUUID } from 'node:crypto';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { openDatabase } from '../../store/sqlite.ts';
import { VERSION } from '../../util/installation.ts';

/** Increment this when the same files would be indexed differently. */
const INDEX_FORMAT = 2;
const ROOT_FILE = 'root';

/**
 * Returns the index path of the workspace at `root`. The file name depends on the settings that decide what is indexed,
 * so a file that becomes withheld is never in the index that is opened.
 */
export function getIndexPath(scope: WorkspaceContext, root: string = scope.workspace.root): string {
  const { context, encodings } = scope.settings;
  const inputs = JSON.stringify([VERSION, INDEX_FORMAT, context.never_send, encodings, scope.allowed]);
  return join(scope.cacheDir, 'search', hash('sha256', root).slice(0, 16), `${hash('sha256', inputs).slice(0, 16)}.db`);
}

/** Prepares for a new index at `path`, and deletes those of earlier settings and of deleted workspaces. */
export function createIndexDirectory(path: string, root: string): void {
  const directory = dirname(path);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(directory)) {
    if (name !== ROOT_FILE && !name.startsWith(basename(path))) rmSync(join(directory, name), { force: true });
  }
  if (!existsSync(join(directory, ROOT_FILE))) writeFileSync(join(directory, ROOT_FILE), root);
  for (const name of readdirSync(dirname(directory))) {
    const otherDirectory = join(dirname(directory), name);
    try {
      const otherRoot = readFileSync(join(otherDirectory, ROOT_FILE), 'utf8');
      if (otherRoot !== '' && !existsSync(otherRoot)) rmSync(otherDirectory, { recursive: true, force: true });
    } catch {
      // Another process is creating or deleting that directory.
    }
  }
}

/** Starts a worktree's index at `path` as a copy of its checkout's, so that only the files that differ are analysed. */
export function copyCheckoutIndex(scope: WorkspaceContext, path: string): void {
  const checkoutPath = getIndexPath(scope, scope.workspace.origin);
  if (checkoutPath === path || !existsSync(checkoutPath)) return;
  const temporaryPath = `${path}.${randomUUID()}`;
  try {
    using checkoutIndex = openDatabase(checkoutPath, { timeout: 0 });
    checkoutIndex.run('VACUUM INTO ?', temporaryPath);
    // Unlike a rename, a link does not replace an index that another process has created meanwhile.
    linkSync(temporaryPath, path);
  } catch {
    // The index is then built from the files.
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}
