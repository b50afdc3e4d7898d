import { lstatSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { createUsageError } from '../../contracts/errors.ts';
import type { Selector } from '../../contracts/selection.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import { resolveEquivalentPath } from '../../workspace/fs/equivalent-path.ts';
import { listFiles } from '../../workspace/fs/list-files.ts';
import { resolveConfinedPath, getProjectRelativePath } from '../../workspace/fs/paths.ts';
import { assertGlobWithinLimits, createGlobMatcher, hasGlobSyntax, isGlob } from '../../util/glob.ts';

type GlobSelector = Extract<Selector, { type: 'glob' }>;

const RANGE = /(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?$/;

/**
 * Parses a selector relative to `directory`. An existing path takes precedence over every other interpretation. Throws
 * a usage error for a missing path or a symlink that points outside the workspace, unless `lenient` is set.
 */
export async function parseSelector(
  workspace: Workspace,
  directory: string,
  input: string,
  { lenient = false }: { lenient?: boolean } = {},
): Promise<Selector> {
  if (input.trim() === '')
    throw createUsageError('bad_selector', 'A selector is empty.', 'Name a file, a directory or a glob.');
  const selector =
    findExistingSelector(workspace, directory, input) ?? parseUnresolvedSelector(workspace, directory, input);
  if (selector.type === 'range' && (selector.from < 1 || selector.to < selector.from)) {
    throw createUsageError(
      'bad_selector',
      `${input} is not a valid line range.`,
      'Line numbers start at 1, and the start line must not exceed the end line.',
    );
  }
  if (selector.type === 'glob') assertGlobWithinLimits(selector.pattern.slice(selector.base?.length ?? 0));
  if (!lenient) await assertTargetExists(workspace, selector);
  return selector;
}

export function formatSelector(selector: Selector): string {
  switch (selector.type) {
    case 'glob':
      return selector.pattern;
    case 'range':
      return `${selector.path}:${selector.from}-${selector.to}`;
    case 'symbol':
      return `${selector.path}#${selector.symbol}`;
    default:
      return selector.path;
  }
}

/** Returns a predicate for whether `selector` matches all or part of the file at a project-relative path. */
export function createSelectorMatcher(selector: Selector): (path: string) => boolean {
  if (selector.type === 'folder') {
    const prefix = `${selector.path}/`;
    return (path) => selector.path === '.' || path === selector.path || path.startsWith(prefix);
  }
  if (selector.type !== 'glob') return (path) => path === selector.path;
  const prefix = selector.base ? `${selector.base}/` : '';
  const pattern = selector.pattern.slice(prefix.length);
  const matches = createGlobMatcher(pattern);
  if (!/\P{ASCII}/u.test(pattern)) return (path) => path.startsWith(prefix) && matches(path.slice(prefix.length));
  const matchesNormalized = createGlobMatcher(pattern.normalize());
  return (path) => path.startsWith(prefix) && matchesNormalized(path.slice(prefix.length).normalize());
}

/** Returns false only if no file can match both selectors. */
export function maySelectorsOverlap(first: Selector, second: Selector): boolean {
  const [firstRoot, secondRoot] = [first, second].map(getRootDirectory);
  if (firstRoot === undefined && 'path' in first) return createSelectorMatcher(second)(first.path);
  if (secondRoot === undefined && 'path' in second) return createSelectorMatcher(first)(second.path);
  const contains = (path = '.', inner = '.'): boolean => createSelectorMatcher({ type: 'folder', path })(inner);
  return contains(firstRoot, secondRoot) || contains(secondRoot, firstRoot);
}

function getRootDirectory(selector: Selector): string | undefined {
  if (selector.type === 'glob') return getGlobBaseDirectory(selector);
  return selector.type === 'folder' ? selector.path : undefined;
}

/** Returns the selector for `input` if it names an existing path, optionally followed by a range or symbol. */
export function findExistingSelector(workspace: Workspace, directory: string, input: string): Selector | null {
  const findExistingPath = (text: string): string | null => {
    const paths = listPathVariants(text).map((variant) => resolveProjectPath(workspace, directory, variant));
    return paths.find((path) => path !== null && pathExists(workspace, path)) ?? null;
  };
  const fullPath = findExistingPath(input);
  if (fullPath !== null) return createLiteralSelector(workspace, fullPath);
  for (const [text, createSelector] of listSuffixSplits(stripQuotes(input))) {
    const path = findExistingPath(text);
    if (path !== null && createLiteralSelector(workspace, path).type === 'file') return createSelector(path);
  }
  return null;
}

/** Creates the selector for a project-relative path from the settings, which may be a file, a directory or a glob. */
export function createPathSelector(workspace: Workspace, path: string): Selector {
  if (/\P{ASCII}/u.test(path)) path = resolveProjectPath(workspace, '.', path) ?? path;
  if (!isGlob(path) || pathExists(workspace, path)) return createLiteralSelector(workspace, path);
  let base = '';
  for (const name of path.split('/').slice(0, -1)) {
    if (!pathExists(workspace, posix.join(base, name))) break;
    base = posix.join(base, name);
  }
  return hasGlobSyntax(base) ? { type: 'glob', pattern: path, base } : { type: 'glob', pattern: path };
}

/** Returns the deepest directory that contains everything the glob can match. */
export function getGlobBaseDirectory({ pattern, base }: GlobSelector): string {
  const segments = pattern.split('/').slice(0, -1);
  const literalCount = base?.split('/').length ?? 0;
  const wildcardIndex = segments.findIndex((segment, index) => index >= literalCount && hasGlobSyntax(segment));
  return (wildcardIndex === -1 ? segments : segments.slice(0, wildcardIndex)).join('/') || '.';
}

function parseUnresolvedSelector(workspace: Workspace, directory: string, input: string): Selector {
  const text = stripQuotes(input).replaceAll('\\', '/');
  const part = isGlob(text) ? undefined : listSuffixSplits(text)[0];
  const path = resolveProjectPath(workspace, directory, part?.[0] ?? text);
  if (path === null) {
    throw createUsageError(
      'outside_workspace',
      `${input} is outside the project.`,
      'Copy it into the project, or attach it.',
    );
  }
  if (part) return part[1](path);
  const selector = createPathSelector(workspace, path);
  if (!text.endsWith('/')) return selector;
  return selector.type === 'glob' ? { ...selector, pattern: `${path}/**` } : { type: 'folder', path };
}

async function assertTargetExists(workspace: Workspace, selector: Selector): Promise<void> {
  const resolved = resolveConfinedPath(
    workspace,
    selector.type === 'glob' ? getGlobBaseDirectory(selector) : selector.path,
  );
  if (!resolved.ok && resolved.omission.code !== 'missing') {
    throw createUsageError(resolved.omission.code, resolved.omission.message, resolved.omission.remedy);
  }
  if (selector.type !== 'glob') {
    if (resolved.ok) return;
    const { getMissingPathRemedy } = await import('./suggest-path.ts');
    throw createUsageError(
      'missing',
      `${selector.path} does not exist.`,
      await getMissingPathRemedy(workspace.root, selector.path),
    );
  }
  if (
    resolved.ok &&
    (await listDirectoryFiles(workspace, getGlobBaseDirectory(selector))).some(createSelectorMatcher(selector))
  )
    return;
  throw createUsageError(
    'missing',
    `No file matches ${selector.pattern}.`,
    'Check the glob. It skips files that git ignores.',
  );
}

/**
 * Lists the files under `directory`, keeping that prefix even if it is a symlink. Returns an empty list if it is not a
 * directory in the workspace.
 */
export async function listDirectoryFiles(workspace: Workspace, directory: string, limit?: number): Promise<string[]> {
  const resolved = resolveConfinedPath(workspace, directory);
  if (!resolved.ok || !statSync(resolved.absolute).isDirectory()) return [];
  const files = await listFiles(workspace.root, resolved.path, { limit, nested: true });
  return resolved.path === directory
    ? files
    : files.map((path) => posix.join(directory, posix.relative(resolved.path, path)));
}

/**
 * Returns each way to split `text` into a path and a range or symbol. A `#` may belong to the path or to the symbol.
 */
function listSuffixSplits(text: string): [string, (path: string) => Selector][] {
  const range = RANGE.exec(text);
  if (range && range.index > 0) {
    const [from, to] = [Number(range[1]), Number(range[2] ?? range[1])];
    return [[text.slice(0, range.index), (path) => ({ type: 'range', path, from, to })]];
  }
  const nameStart = text.lastIndexOf('/') + 1;
  return [...text.slice(nameStart, nameStart + 256).matchAll(/(?<=.)#(?=.)/g)].map(({ index }) => [
    text.slice(0, nameStart + index),
    (path) => ({ type: 'symbol', path, symbol: text.slice(nameStart + index + 1) }),
  ]);
}

/**
 * Returns the variants of a path: as entered, without the quotes or escapes that a terminal paste or drop adds, and
 * with Windows separators converted.
 */
function listPathVariants(text: string): string[] {
  const unquotedText = stripQuotes(text);
  return [
    ...new Set([text, unquotedText, unquotedText.replace(/\\([^\w.])/g, '$1'), unquotedText.replaceAll('\\', '/')]),
  ].filter(Boolean);
}

function stripQuotes(text: string): string {
  return text.trim().replace(/^(["'])(.+)\1$/s, '$2');
}

/**
 * Resolves `text` to a project-relative path. A path in the origin checkout maps to the same file in a worktree.
 * Returns null if it is outside both.
 */
export function resolveProjectPath(workspace: Workspace, directory: string, text: string): string | null {
  const absolute = resolveEquivalentPath(resolve(workspace.root, directory, text));
  const relativePath =
    getProjectRelativePath(workspace.root, absolute) ?? getProjectRelativePath(workspace.origin, absolute);
  if (relativePath !== null) return relativePath;
  // The path to the project may go through a symlink, as `/tmp` does on macOS.
  const parent = resolveConfinedPath(workspace, dirname(absolute), { create: true });
  if (parent.ok) return posix.join(parent.path, basename(absolute));
  const resolved = resolveConfinedPath(workspace, absolute);
  return resolved.ok ? resolved.path : null;
}

function createLiteralSelector(workspace: Workspace, path: string): Selector {
  const resolved = resolveConfinedPath(workspace, path);
  return { type: resolved.ok && statSync(resolved.absolute).isDirectory() ? 'folder' : 'file', path };
}

function pathExists(workspace: Workspace, path: string): boolean {
  try {
    return lstatSync(join(workspace.root, path), { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
