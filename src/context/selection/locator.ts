import { lstatSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { createOmittedResult, type OmittedResult, type Workspace } from '../../contracts/waybill.ts';
import { isDirectoryInaccessible } from '../../workspace/fs/list-files.ts';
import { resolveConfinedPath, convertFileErrorToOmission, type ConfinedPath } from '../../workspace/fs/paths.ts';
import { checkReadable } from '../../workspace/fs/read.ts';

/**
 * A readable file, or the reason why it cannot be read. `path` is the real path whenever the name resolves to a file.
 */
export type LocatedFile =
  | (ConfinedPath & { size: number; links?: number })
  | (OmittedResult & { path: string; size?: number });

export interface FileLocator {
  /** Locates a user-supplied path. */
  locatePath(path: string): LocatedFile;
  /**
   * Locates a path from a directory listing. It is spelled as on disk, so its directory is resolved once for all of its
   * files.
   */
  locateListedPath(path: string): LocatedFile;
}

export function createFileLocator(workspace: Workspace): FileLocator {
  const directories = new Map<string, ConfinedPath | OmittedResult>();

  const locatePath = (path: string): LocatedFile => {
    const resolved = resolveConfinedPath(workspace, path);
    return resolved.ok ? statFile(resolved, path, statSync) : { ...resolved, path };
  };

  const locateListedPath = (path: string): LocatedFile => {
    const slashIndex = path.lastIndexOf('/');
    const rawDirectory = path.slice(0, slashIndex + 1);
    let directory = directories.get(rawDirectory);
    if (!directory) directories.set(rawDirectory, (directory = resolveConfinedPath(workspace, rawDirectory)));
    if (!directory.ok) return locatePath(path);
    const name = path.slice(slashIndex + 1);
    const realPath = directory.path === '.' ? name : `${directory.path}/${name}`;
    const file = statFile({ ok: true, path: realPath, absolute: directory.absolute + sep + name }, path, lstatSync);
    return file.ok ? file : locatePath(path);
  };

  return { locatePath, locateListedPath };
}

function statFile({ path, absolute }: ConfinedPath, rawPath: string, stat: typeof statSync): LocatedFile {
  try {
    const stats = stat(absolute);
    if (stats.isDirectory() && isDirectoryInaccessible(absolute))
      return {
        ...createOmittedResult(
          'unreadable',
          `The directory ${rawPath} cannot be opened.`,
          'Check its permissions, or drop it.',
        ),
        path: rawPath,
      };
    if (!stats.isFile()) return { ...checkReadable(rawPath, stats)!, path: rawPath };
    const problem = checkReadable(path, stats);
    return problem
      ? { ...problem, path, size: stats.size }
      : { ok: true, path, absolute, size: stats.size, links: stats.nlink };
  } catch (error) {
    return { ...convertFileErrorToOmission(rawPath, error), path: rawPath };
  }
}
