import type { Problem } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createPersonalReader, createRuleReader, type RuleReader } from './rules/reader.ts';

const MAX_DEPTH = 6;
const SKIPPED_NAMES = new Set(['.git', 'node_modules', '.venv', '__pycache__']);

export type PathProblem = Problem & { path: string };

export interface SearchedDirectory {
  reader: RuleReader;
  /** The path for `reader`. */
  path: string;
  /** The path below the directory in which the search started, or empty for that directory. */
  subpath: string;
  names: string[];
}

/**
 * Lists the project's directories in `projectRoots` and then the personal directory `personalRoot`, each followed by its
 * subdirectories, shallowest first. Appends to `problems` what could not be listed.
 */
export function listDefinitionDirectories(
  scope: WorkspaceContext,
  projectRoots: string[],
  personalRoot: string,
  problems: PathProblem[],
): SearchedDirectory[] {
  const [projectReader, personalReader] = [createRuleReader(scope), createPersonalReader(scope)];
  return [
    ...projectRoots.flatMap((root) => listDirectoryTree(projectReader, root, problems)),
    ...(personalReader ? listDirectoryTree(personalReader, personalRoot, problems) : []),
  ];
}

function listDirectoryTree(reader: RuleReader, root: string, problems: PathProblem[]): SearchedDirectory[] {
  const directories: SearchedDirectory[] = [];
  const pending = [root];
  for (const path of pending) {
    if (directories.length === LIMITS.skillSearchDirectories) {
      const message = `It has over ${LIMITS.skillSearchDirectories} directories, and the rest were not searched.`;
      problems.push({ code: 'too_many_files', message, path: reader.prefix + root });
      break;
    }
    const names = reader.list(path);
    if (!Array.isArray(names)) {
      problems.push({ ...names, path: reader.prefix + path });
      continue;
    }
    const subpath = path.slice(root.length + 1);
    directories.push({ reader, path, subpath, names });
    if (subpath.split('/').length >= MAX_DEPTH) continue;
    for (const name of names) {
      if (!SKIPPED_NAMES.has(name) && reader.getKind(`${path}/${name}`) === 'folder') pending.push(`${path}/${name}`);
    }
  }
  return directories;
}
