import { statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { createOperationError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createGlobMatcher } from '../../util/glob.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { listFiles } from '../../workspace/fs/list-files.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import { defineTool, withDescription, problemToError, createSuccessResult, type Tool } from '../tool.ts';

/** A longer listing is collapsed into directories, which is more informative than its first and last pages. */
const MAX_ENTRIES = 400;

export const PATH_FILTER_SCHEMA = {
  path: v.optional(withDescription(v.string(), 'A directory, even an ignored one, or a file. Default: the root')),
  glob: v.optional(withDescription(v.string(), 'Such as src/**/*.ts, or *.ts,*.tsx,!*.test.*')),
};

export const listTool: Tool = defineTool({
  name: 'list',
  description:
    'List files at every depth, except those that git ignores. A large tree is collapsed into directories with counts.',
  needs: 'none',
  input: PATH_FILTER_SCHEMA,
  async run(filter, { host }) {
    const files = await listVisibleFiles(host.scope, filter);
    return createSuccessResult(files.length === 0 ? formatNoFilesMessage(filter) : collapseListing(files).join('\n'));
  },
});

/** Lists the files at or under `filter.path` that match `filter.glob` and are not withheld by name. */
export async function listVisibleFiles(
  scope: WorkspaceContext,
  filter: { path?: string; glob?: string },
): Promise<string[]> {
  const rawPath = filter.path || '.';
  const resolved = resolveConfinedPath(scope.workspace, rawPath);
  if (!resolved.ok) throw problemToError(resolved.omission);
  const checkWithheld = createDenyListChecker(scope.settings);
  const omission = resolved.path === '.' ? null : (checkWithheld(rawPath) ?? checkWithheld(resolved.path));
  if (omission) throw problemToError(omission);
  if (!statSync(resolved.absolute).isDirectory()) return [resolved.path];

  const matches = createGlobListMatcher(filter.glob ?? '', resolved.path);
  let files = await listFiles(scope.workspace.root, resolved.path);
  // A directory that is named explicitly is listed although it is ignored, such as a package in node_modules.
  if (files.length === 0 && resolved.path !== '.') files = await listAllFiles(scope.workspace.root, resolved.path);
  return files.filter((path) => matches(path) && !checkWithheld(path));
}

export function formatNoFilesMessage({ path, glob }: { path?: string; glob?: string }): string {
  const subject = `No files${path ? ` in ${path}` : ''}${glob ? ` match the glob ${glob}` : ''}.`;
  return glob ? `${subject} An ignored directory is included only if it is the path.` : subject;
}

/** Lists the regular files under `directory`, without applying ignore rules or following symlinks. */
async function listAllFiles(root: string, directory: string): Promise<string[]> {
  const files: string[] = [];
  const directories = [directory];
  for (const current of directories) {
    for (const entry of await readdir(join(root, current), { withFileTypes: true }).catch(() => [])) {
      if (entry.isFile()) files.push(`${current}/${entry.name}`);
      else if (entry.isDirectory() && entry.name !== '.git') directories.push(`${current}/${entry.name}`);
    }
    if (files.length > LIMITS.selectedFiles) {
      throw createOperationError(
        'too_large',
        `${directory} has more than ${formatPlural(LIMITS.selectedFiles, 'file')}.`,
        'Name a subdirectory.',
      );
    }
  }
  return files.sort();
}

/** Creates a matcher for comma-separated globs. One that starts with `!` excludes files, or a directory with its files. */
function createGlobListMatcher(globList: string, directory: string): (path: string) => boolean {
  const globs = (globList.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).map((glob) => glob.trim()).filter(Boolean);
  const included = globs.filter((glob) => !glob.startsWith('!')).map((glob) => createPathMatcher(glob, directory));
  const excluded = globs
    .filter((glob) => glob.startsWith('!') && glob !== '!')
    .map((glob) => glob.slice(1).replace(/\/$/, ''))
    .flatMap((glob) => [glob, glob.includes('/') ? `${glob}/**` : `**/${glob}/**`])
    .map((glob) => createPathMatcher(glob, directory));
  return (path) =>
    (included.length === 0 || included.some((matches) => matches(path))) && !excluded.some((matches) => matches(path));
}

/**
 * Creates a path matcher. A glob without a slash matches file names at any depth. Any other is relative to the root or
 * to `directory`.
 */
function createPathMatcher(glob: string, directory: string): (path: string) => boolean {
  const pattern = glob.replace(/^\.\//, '');
  const matches = createGlobMatcher(pattern);
  if (!pattern.includes('/')) return (path) => matches(path.slice(path.lastIndexOf('/') + 1));
  return (path) => matches(path) || (directory !== '.' && matches(path.slice(directory.length + 1)));
}

function collapseListing(files: string[]): string[] {
  if (files.length <= MAX_ENTRIES) return files;
  let entries = collapseToDepth(files, 1);
  for (let depth = 2; ; depth++) {
    const deeper = collapseToDepth(files, depth);
    if (deeper.length > MAX_ENTRIES && entries.length > 1) return entries;
    entries = deeper;
  }
}

function collapseToDepth(files: string[], depth: number): string[] {
  const counts = new Map<string, number>();
  for (const file of files) {
    const segments = file.split('/');
    const entry = segments.length > depth ? `${segments.slice(0, depth).join('/')}/` : file;
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  return Array.from(counts, ([entry, count]) =>
    entry.endsWith('/') ? `${entry} (${formatPlural(count, 'file')})` : entry,
  );
}
