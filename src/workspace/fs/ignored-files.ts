// Separates the ignored files that may be someone's work, such as a local database, from those that tools regenerate.
import { readdirSync } from 'node:fs';
import { decodeRawPath, joinRawPath } from './raw-path.ts';

const GENERATED_DIRECTORIES = `node_modules bower_components vendor Pods dist build out target obj _build deps coverage
  htmlcov __pycache__ venv .venv .tox .nox .eggs .mypy_cache .pytest_cache .ruff_cache .hypothesis .cache .gradle .next
  .nuxt .output .svelte-kit .turbo .parcel-cache .vite .nyc_output .dart_tool .terraform .build .yarn .pnpm-store`;
const GENERATED_DIRECTORY_NAMES = new Set(GENERATED_DIRECTORIES.split(/\s+/));
const GENERATED_SUFFIX = /\.(?:py[co]|o|obj|class|log|tsbuildinfo|eslintcache|coverage|DS_Store|egg-info\/)$/;

/** Returns whether the last segment of an ignored `path` names tool output. A directory ends in a slash. */
export function isGeneratedOutput(path: string): boolean {
  return GENERATED_SUFFIX.test(path) || (path.endsWith('/') && GENERATED_DIRECTORY_NAMES.has(path.split('/').at(-2)!));
}

export interface IgnoredFiles {
  files: string[];
  /** The directories that were not listed: generated, unreadable, a repository, or past `maxFiles`. Each ends in a slash. */
  directories: string[];
}

/** Expands git's ignored `entries` into files, breadth first. Generated files are left out. */
export function listIgnoredFiles(root: string, entries: string[], maxFiles: number): IgnoredFiles {
  const result: IgnoredFiles = { files: [], directories: [] };
  const queue = [...entries];
  for (const path of queue) {
    if (!path.endsWith('/')) {
      if (!isGeneratedOutput(path)) result.files.push(path);
      continue;
    }
    const children = isGeneratedOutput(path) || queue.length > maxFiles ? null : listChildren(root, path);
    if (children === null || queue.length + children.length > maxFiles) result.directories.push(path);
    else queue.push(...children);
  }
  return result;
}

/** Returns null if `directory` cannot be read, or is a repository. */
function listChildren(root: string, directory: string): string[] | null {
  try {
    const entries = readdirSync(joinRawPath(root, directory), { withFileTypes: true, encoding: 'buffer' });
    if (entries.some(({ name }) => name.toString() === '.git')) return null;
    return entries.map((entry) => `${directory}${decodeRawPath(entry.name)}${entry.isDirectory() ? '/' : ''}`);
  } catch {
    return null;
  }
}
