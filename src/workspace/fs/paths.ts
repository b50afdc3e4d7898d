import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { getErrorCode } from '../../contracts/errors.ts';
import { createOmittedResult, type OmittedResult, type Workspace } from '../../contracts/waybill.ts';
import { resolveEquivalentPath } from './equivalent-path.ts';

export interface ConfinedPath {
  ok: true;
  /** The resolved path: project-relative, with forward slashes, and `.` for the root. */
  path: string;
  absolute: string;
}

/**
 * Resolves `path`, following symlinks, and accepts it only if the result is inside `workspace`. With `create`, the file
 * and its parent directories may be missing.
 */
export function resolveConfinedPath(
  workspace: Workspace,
  path: string,
  options: { create?: boolean } = {},
): ConfinedPath | OmittedResult {
  const lexicalPath = resolveEquivalentPath(resolve(workspace.root, path));
  try {
    // A deleted workspace must not be recreated as a plain directory.
    if (options.create) realpathSync.native(workspace.root);
    const absolute = options.create ? resolveWriteTarget(lexicalPath) : realpathSync.native(lexicalPath);
    const relativePath = getProjectRelativePath(workspace.root, absolute);
    return relativePath === null ? createOutsideWorkspaceOmission(path) : { ok: true, path: relativePath, absolute };
  } catch (error) {
    return getProjectRelativePath(workspace.root, lexicalPath) === null
      ? createOutsideWorkspaceOmission(path)
      : convertFileErrorToOmission(path, error);
  }
}

/** Returns `absolute` as a project-relative path, or null if it is outside `root`. Symlinks are not followed. */
export function getProjectRelativePath(root: string, absolute: string): string | null {
  const path = relative(root, absolute);
  if (path === '..' || path.startsWith(`..${sep}`) || isAbsolute(path)) return null;
  return path === '' ? '.' : path.replaceAll(sep, '/');
}

/**
 * Converts a system `error` for `path` to an omission. The system's message is not used, because it contains an
 * absolute path.
 */
export function convertFileErrorToOmission(path: string, error: unknown): OmittedResult {
  const code = getErrorCode(error);
  if (code === 'ENOENT' && hasNonUtf8Name((error as NodeJS.ErrnoException).path ?? ''))
    return createOmittedResult(
      'unsupported',
      `${path} cannot be opened, because its name is not UTF-8.`,
      'Rename it, or drop it.',
    );
  switch (code) {
    case 'ENOENT':
    case 'ENOTDIR':
    case 'ENAMETOOLONG':
    case 'ERR_INVALID_ARG_VALUE':
      return createOmittedResult('missing', `${path} does not exist in this workspace.`, 'Check the path, or drop it.');
    case 'ELOOP':
      return createOmittedResult('unreadable', `${path} is a loop of links.`, 'Repair the link, or drop it.');
    case undefined:
      throw error;
    default:
      return createOmittedResult(
        'unreadable',
        `${path} cannot be read (${code}).`,
        'Check its permissions, or drop it.',
      );
  }
}

/**
 * Returns whether `absolute` contains a name that is not UTF-8. Such a name is listed with replacement characters, and
 * cannot be opened in that form.
 */
function hasNonUtf8Name(absolute: string): boolean {
  const directory = dirname(absolute);
  if (!absolute.includes('\ufffd') || existsSync(absolute)) return false;
  return existsSync(directory) ? readdirSync(directory).includes(basename(absolute)) : hasNonUtf8Name(directory);
}

function createOutsideWorkspaceOmission(path: string): OmittedResult {
  return createOmittedResult(
    'outside_workspace',
    `${path} leads outside the workspace.`,
    'Copy its target into the project, or attach the target by its own path.',
  );
}

/**
 * Returns the real path that a write to `absolute` would modify. A dangling symlink is followed, since a write would
 * follow it too.
 */
function resolveWriteTarget(absolute: string, symlinkBudget = { remaining: 40 }): string {
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (getErrorCode(error) !== 'ENOENT' || dirname(absolute) === absolute || symlinkBudget.remaining === 0)
      throw error;
  }
  const directory = resolveWriteTarget(dirname(absolute), symlinkBudget);
  const target = join(directory, basename(absolute));
  if (!lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) return target;
  symlinkBudget.remaining--;
  return resolveWriteTarget(resolve(directory, readlinkSync(target)), symlinkBudget);
}
