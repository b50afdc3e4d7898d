import { posix } from 'node:path';
import { LIMITS } from '../../../contracts/limits.ts';
import type { Omission } from '../../../contracts/waybill.ts';
import type { RuleReader, RuleFile } from './reader.ts';

export interface RuleImport {
  /** Project-relative, or as written if it points outside the workspace. */
  path: string;
  /** The mention without its `@`. Other agents parse it more strictly than Waybill does. */
  rawPath: string;
  /**
   * `punctuated`: followed by a period or comma. `loose`: brackets or quotes were stripped, or backslashes converted.
   */
  spelling: 'exact' | 'punctuated' | 'loose';
  /** Set if the import cannot be read. */
  omission?: Omission;
}

const TEXT_DOCUMENT = /\.(?:md|mdx|mdc|markdown|txt|rst|adoc)$/i;
const PROJECT_FILE = /^[^/]+\.(?:json|jsonc|toml|ya?ml)$/i;
const MENTION = /(?<=^|\s)([([*_"']{0,3})@((?:\\ |\S){1,1024})/g;
const TRAILING_PUNCTUATION = /[.,;:!?)\]*_"'’”]{1,8}$/;

/** Returns the files that a rule file imports with `@path` mentions, in order. */
export function findRuleImports(reader: RuleReader, file: RuleFile): RuleImport[] {
  // In an imported source file, an @ is a decorator or a doc tag.
  if (!file.text.includes('@') || (posix.extname(file.path) !== '' && !TEXT_DOCUMENT.test(file.path))) return [];
  const imports = new Map<string, RuleImport>();
  const seen = new Set<string>();
  for (const [matchText, opening, mention] of stripMarkdownCode(file.text).matchAll(MENTION)) {
    if (seen.has(matchText)) continue;
    if (seen.add(matchText).size > LIMITS.ruleMentions)
      return [...imports.values(), createMentionLimitImport(file.path, mention!)];
    const resolved = resolveImport(reader, file.path, mention!);
    if (!resolved || imports.get(resolved.path)?.spelling === 'exact') continue;
    imports.set(resolved.path, opening ? { ...resolved, spelling: 'loose' } : resolved);
  }
  return [...imports.values()];
}

function resolveImport(reader: RuleReader, importerPath: string, mention: string): RuleImport | null {
  const literal = mention.replaceAll('\\ ', ' ');
  const withoutFragment = literal.split('#')[0]!;
  const importPath = withoutFragment.replace(TRAILING_PUNCTUATION, '').replaceAll('\\', '/');
  const spelling =
    withoutFragment === importPath
      ? 'exact'
      : withoutFragment === `${importPath}.` || withoutFragment === `${importPath},`
        ? 'punctuated'
        : 'loose';
  const mentionFields = { rawPath: mention, spelling } as const;
  const directory = posix.dirname(importerPath);
  const path = posix.join(directory, importPath);
  const isRelative = /^\.\.?\//.test(importPath);

  if (/^(?:\/|~\/|[A-Za-z]:\/)/.test(importPath) || /^\.\.(?:\/|$)/.test(path)) {
    // `@/components` and `@~/lib` are module aliases.
    if (!isRelative && !TEXT_DOCUMENT.test(importPath)) return null;
    const message = `${importerPath} imports ${importPath}, and only relative paths inside the workspace are followed.`;
    const remedy = 'Copy the file into the project, and import it by a relative path.';
    return { path: importPath, ...mentionFields, omission: { code: 'outside_workspace', message, remedy } };
  }
  const literalPath = posix.join(directory, literal);
  if (reader.getKind(literalPath) === 'file') return { path: literalPath, rawPath: mention, spelling: 'exact' };
  if (importPath === '' || reader.getKind(path) === 'folder') return null;
  if (reader.has(path)) return { path, ...mentionFields };

  // Packages, user handles and decorators are not files either, so only an unambiguous path is reported as missing.
  const isInExistingDirectory =
    /\/[^/]+\.\w+$/.test(importPath) && reader.getKind(posix.join(directory, importPath.split('/')[0]!)) === 'folder';
  if (
    /[*<>{}]/.test(importPath) ||
    !(isRelative || isInExistingDirectory || TEXT_DOCUMENT.test(importPath) || PROJECT_FILE.test(importPath))
  )
    return null;
  const message = `${importerPath} imports ${path}, which does not exist.`;
  const remedy = `Correct the path in ${importerPath}, where it is relative to that file, or put it between backticks.`;
  return { path, ...mentionFields, omission: { code: 'missing', message, remedy } };
}

function createMentionLimitImport(importerPath: string, mention: string): RuleImport {
  const message = `${importerPath} has more than ${LIMITS.ruleMentions} different @ mentions, and none from @${mention} on is followed.`;
  const remedy = 'Put the list in a code fence, or move the imports above it.';
  return {
    path: `${importerPath}#@${mention}`,
    rawPath: mention,
    spelling: 'exact',
    omission: { code: 'too_large', message, remedy },
  };
}

/** Removes fenced code, code spans and comments from Markdown. */
function stripMarkdownCode(text: string): string {
  const keptLines: string[] = [];
  let fence: string | null = null;
  for (const line of text.split(/\r\n?|\n/)) {
    const [, fenceMarker, rest] = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})(.*)$/s.exec(line) ?? [];
    if (fence === null && fenceMarker && !(fenceMarker.startsWith('`') && rest!.includes('`'))) fence = fenceMarker;
    else if (fence !== null && fenceMarker?.startsWith(fence) && rest!.trim() === '') fence = null;
    else if (fence === null) {
      keptLines.push(line);
      continue;
    }
    keptLines.push('');
  }
  const paragraphs = keptLines.join('\n').split(/\n[ \t]*\n/);
  const prose = paragraphs.map((paragraph) => paragraph.replace(/(?<!`)(`{1,8})(?!`)[^]*?(?<!`)\1(?!`)/g, ' '));
  return prose.join('\n').replace(/<!--[^]*?(?:-->|$)/g, ' ');
}
