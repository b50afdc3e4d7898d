import picomatch from 'picomatch';
import { createUsageError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';

/**
 * Returns whether a nonexistent `path` should be treated as a glob. A directory such as `[id]`, as used by web
 * frameworks, is not a glob.
 */
export function isGlob(path: string): boolean {
  return hasGlobSyntax(path.replace(/(?<=^|\/)\[+[^[\]/*?{-]+\]+(?=\/)/g, ''));
}

export function hasGlobSyntax(text: string): boolean {
  return /[*?[{]/.test(text);
}

/**
 * Creates a matcher for project-relative paths. It supports `*`, `**`, `?`, `[a-z]` and `{a,b}`, and matches dotfiles.
 * Every other character is literal, as in `app/(shop)/*.tsx`.
 */
export function createGlobMatcher(pattern: string, options: { ignoreCase?: boolean } = {}): (path: string) => boolean {
  assertGlobWithinLimits(pattern);
  const expression = picomatch.makeRe(pattern.replace(/[()|+"]/g, '\\$&'), {
    dot: true,
    noextglob: true,
    nonegate: true,
    posix: true,
    windows: false,
    fastpaths: false,
    // A file name may contain a line break.
    flags: options.ignoreCase ? 'si' : 's',
  });
  return (path) => expression.test(path);
}

/**
 * Throws if `pattern` is too complex. A glob compiles to a regular expression whose backtracking time is exponential in
 * the number of ambiguous wildcards.
 */
export function assertGlobWithinLimits(pattern: string): void {
  const { globChars, globGroups, globWildcards } = LIMITS;
  const groupCount = pattern.split('{').length - 1;
  if (pattern.length <= globChars && groupCount <= globGroups && countAmbiguousWildcards(pattern) <= globWildcards)
    return;
  throw createUsageError(
    'glob_too_complex',
    `The glob ${pattern.slice(0, 80)} is too complex. The limit is ${globChars} characters, ${globGroups} "{…}" groups, ` +
      `and ${globWildcards} wildcards beyond one "**" and one "*" for each name.`,
    'Write it as several simpler globs.',
  );
}

function countAmbiguousWildcards(pattern: string): number {
  const countStars = (text: string): number => text.match(/\*+/g)?.length ?? 0;
  // Only one alternative of a group applies at a time, so a group counts as its worst one.
  const segments = pattern
    .replace(/\{([^{}]*)\}/g, (_, group: string) =>
      group.split(',').reduce((a, b) => (countStars(b) > countStars(a) ? b : a)),
    )
    .split('/');
  // A trailing `**` matches the rest of the path, so it causes no backtracking.
  const globstarCount = segments.slice(0, -1).filter((name) => name.includes('**')).length;
  return segments.reduce((sum, name) => sum + Math.max(0, countStars(name) - 1), Math.max(0, globstarCount - 1));
}

/**
 * Creates a matcher for a `pattern` from the project's settings: a file, a directory with its descendants, or a glob
 * for either.
 */
export function createPathPatternMatcher(
  pattern: string,
  options: { ignoreCase?: boolean } = {},
): (path: string) => boolean {
  // macOS may store an accented letter in decomposed form.
  const trimmed = pattern.normalize().replace(/^\/+|\/+$/g, '');
  if (trimmed === '.' || trimmed === '') return () => true;
  // Brackets may be a character class, or part of a name such as `[...slug]`.
  const variants = [...new Set([trimmed, trimmed.replace(/[[\]]/g, '\\$&')])];
  const matchers = variants.map((variant) => createGlobMatcher(variant, options));
  // As in `.gitignore`, a pattern without a slash applies in every directory.
  const matchesAnyDepth = !pattern.replace(/\/+$/, '').includes('/');
  return (path) => {
    let prefix = '';
    return path
      .normalize()
      .split('/')
      .some((name) => {
        prefix = prefix ? `${prefix}/${name}` : name;
        const subject = matchesAnyDepth ? name : prefix;
        return subject === trimmed || matchers.some((glob) => glob(subject));
      });
  };
}
