import { isUtf8 } from 'node:buffer';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOperationError } from '../../../contracts/errors.ts';
import type { Worktree } from '../../../contracts/records.ts';
import { type FileEntry, readEntry } from '../../fs/entry.ts';
import { readGitStatus, listSubmoduleDirectories } from '../status.ts';
import { runGit, readGitLine, readGitRecords } from '../exec.ts';
import { GITLINK_MODE } from '../index-entries.ts';
import { resolveGitCommonDirectory, findGitDirectory } from '../../locate.ts';
import { readCheckedOutEntries, readGitIndex, withScratchIndex } from '../scratch-index.ts';
import { stageAllFiles, updateIndex } from './stage.ts';

export interface PendingChange {
  path: string;
  before: FileEntry | null;
  after: FileEntry | null;
}

const ABSENT_MODE = '000000';
const LIST_IGNORED_ARGS = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
/**
 * A placeholder for a file whose name is not UTF-8. It cannot be opened by path, and its change must not be discarded
 * without confirmation.
 */
const NON_UTF8_NAME_ENTRY: FileEntry = {
  kind: 'other',
  bytes: Buffer.from('Changed, under a name that is not UTF-8\n'),
  executable: false,
};

/**
 * Returns how the worktree's files differ from its `base`, whether committed or not, and the git tree of their current
 * state. That tree is written to the repository only with `keepTree`. With `onlyPaths`, all other files count as
 * unchanged. An ignored directory is one of `ignoredEntries`, and ends in a slash.
 */
export async function collectPendingChanges(
  { root, base }: Worktree,
  options: { keepTree: boolean; onlyPaths?: string[] },
): Promise<{ tree: string; changes: PendingChange[]; ignoredEntries: string[] }> {
  const gitDir = requireWorktreeGitDirectory(root);
  const onlyPaths = options.onlyPaths && new Set(options.onlyPaths);
  const submoduleChanges = onlyPaths ? [] : await findSubmoduleChanges(root);
  return withScratchIndex(readGitIndex(gitDir), async (scratch) => {
    const { env } = scratch;
    if (!options.keepTree) env.GIT_OBJECT_DIRECTORY = createObjectOverlay(scratch.directory, gitDir);
    await stageAllFiles(root, base, scratch);
    const ignoredEntries = await readGitRecords(root, LIST_IGNORED_ARGS, { env });
    let tree = await readGitLine(root, ['write-tree'], { env });
    const listing = await runGit(root, ['diff-tree', '-r', '-z', '--no-renames', base, tree], { env });
    const records = listing.toString('latin1').split('\0').slice(0, -1);
    if (records.length === 0) return { tree, changes: submoduleChanges, ignoredEntries };

    const rows = [];
    const nonUtf8Changes: PendingChange[] = [];
    for (let index = 0; index < records.length; index += 2) {
      const [fromMode = '', toMode = '', fromObject = '', toObject = ''] = records[index]!.slice(1).split(' ');
      const name = Buffer.from(records[index + 1]!, 'latin1');
      if (onlyPaths?.has(name.toString()) === false) continue;
      if (isUtf8(name)) rows.push({ path: name.toString(), from: fromMode, to: toMode, fromObject, toObject });
      else nonUtf8Changes.push({ path: name.toString(), before: null, after: NON_UTF8_NAME_ENTRY });
    }
    await runGit(root, ['read-tree', base], { env });
    const basePaths = rows.filter(({ from }) => from !== ABSENT_MODE && from !== GITLINK_MODE).map((row) => row.path);
    const baseEntries = await readCheckedOutEntries(root, scratch, basePaths);
    const changes = rows.map(({ path, from, to, fromObject, toObject }) => ({
      path,
      before: resolveDiffEntry(from, fromObject, () => baseEntries.get(path) ?? null),
      after: resolveDiffEntry(to, toObject, () => readEntry(root, path)),
    }));
    if (onlyPaths) {
      await updateIndex(
        root,
        scratch,
        rows.map(({ path, to, toObject }) => `${to} ${toObject}\t${path}`),
      );
      tree = await readGitLine(root, ['write-tree'], { env });
    }
    return { tree, changes: [...changes, ...nonUtf8Changes, ...submoduleChanges], ignoredEntries };
  });
}

/**
 * Returns the git directory of the worktree at `root`. Throws `worktree_missing` if the directory is missing or no
 * longer linked to its repository.
 */
function requireWorktreeGitDirectory(root: string): string {
  const gitDir = findGitDirectory(root);
  if (gitDir !== null) return gitDir;
  const state = existsSync(root) ? 'is no longer linked to its repository' : 'has been deleted';
  throw createOperationError(
    'worktree_missing',
    `The worktree ${root} ${state}.`,
    'Discard it to continue in the checkout.',
  );
}

/**
 * Finds changes inside submodules. No tree of the outer repository includes them, and they must not be discarded
 * without confirmation.
 */
async function findSubmoduleChanges(root: string): Promise<PendingChange[]> {
  const changes: PendingChange[] = [];
  for (const path of listSubmoduleDirectories(root)) {
    const directory = join(root, path);
    const files =
      findGitDirectory(directory) === null ? readdirSync(directory) : (await readGitStatus(directory)).dirty;
    if (files.length > 0)
      changes.push({ path, before: null, after: createRepositoryEntry(`Changed: ${files.join(', ')}`) });
  }
  return changes;
}

function createRepositoryEntry(state: string): FileEntry {
  return { kind: 'folder', bytes: Buffer.from(`${state}\n`), executable: false };
}

/**
 * Returns the entry for one side of a change. Git's `mode` determines the executable bit, because git knows which file
 * systems do not support it.
 */
function resolveDiffEntry(mode: string, object: string, read: () => FileEntry | null): FileEntry | null {
  if (mode === ABSENT_MODE) return null;
  if (mode === GITLINK_MODE) return createRepositoryEntry(`Commit ${object}`);
  const entry = read();
  return entry && { ...entry, executable: mode === '100755' };
}

/** Creates an object directory that reads through to the repository's and receives all writes. */
function createObjectOverlay(directory: string, gitDir: string): string {
  const objects = join(directory, 'objects');
  mkdirSync(join(objects, 'info'), { recursive: true });
  writeFileSync(join(objects, 'info', 'alternates'), `${join(resolveGitCommonDirectory(gitDir), 'objects')}\n`);
  return objects;
}
