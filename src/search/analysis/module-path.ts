// Names a file the way import statements do, without a resolver for each language.
import { posix } from 'node:path';
import { normalizeName } from './terms.ts';

/** Files that are imported by the name of their directory. */
const DIRECTORY_MODULE = /^(?:__init__|index|mod|init)$/;
const IMPORT_LINE =
  /^\s*(?:import|from|use|using|require|require_relative|alias|include|#\s*include|pub use)\b|\bfrom ['"]|\b(?:require|@?import)\s*\(?['"]/;
const QUOTED_SPECIFIER = /['"<]([\w@.][\w@./~-]*)['">]/;
const PYTHON_IMPORT = /^\s*from (\.*)([\w.]*) import \(?([\w, ]*)/;
const QUALIFIED_NAME = /\w+(?:(?:\.|::|\\)\w+)+/;

/** Returns the file name up to its first extension: `parser` for `src/parser.test.ts`. */
export function getFileStem(path: string): string {
  const name = path.slice(path.lastIndexOf('/') + 1);
  const dotIndex = name.indexOf('.', 1);
  return dotIndex === -1 ? name : name.slice(0, dotIndex);
}

export function isDirectoryModule(path: string): boolean {
  return DIRECTORY_MODULE.test(getFileStem(path));
}

/** Returns the normalized segments of a module name: `['db', 'models']` for `db/models.py` and `db/models/index.ts`. */
export function getModuleSegments(path: string): string[] {
  const directories = path.split('/').slice(0, -1);
  const segments =
    directories.length > 0 && isDirectoryModule(path) ? directories : [...directories, getFileStem(path)];
  return segments.map(normalizeName);
}

/** Returns the last two module segments, which identify a file well enough to match imports to it. */
export function getModuleKey(path: string): string {
  return getModuleSegments(path).slice(-2).join('/');
}

/** Returns the module keys that `line` of the file `path` may import. A key that matches no file is harmless. */
export function findImportedKeys(path: string, line: string): string[] {
  if (!IMPORT_LINE.test(line)) return [];
  const directory = posix.dirname(path);
  const specifier = QUOTED_SPECIFIER.exec(line)?.[1];
  if (specifier !== undefined && !path.endsWith('.lua')) {
    const isRelative = specifier.startsWith('.') || !specifier.includes('/');
    return [getModuleKey(isRelative ? posix.join(directory, specifier) : specifier)];
  }
  const [, dots, module, names] = PYTHON_IMPORT.exec(line) ?? [];
  if (module !== undefined) {
    const base = posix.join(dots ? directory + '/..'.repeat(dots.length - 1) : '', module.replaceAll('.', '/'));
    return [base, ...(names!.match(/\w+/g) ?? []).map((name) => `${base}/${name}`)].map(getModuleKey);
  }
  // The last segment of `a.b.C` is either a module or a name declared in `a.b`.
  const segments =
    QUALIFIED_NAME.exec(line)?.[0]
      .split(/\.|::|\\/)
      .map(normalizeName) ?? [];
  return [segments.slice(-2), segments.slice(-3, -1)].filter((pair) => pair.length === 2).map((pair) => pair.join('/'));
}
