import { isUtf8 } from 'node:buffer';
import * as v from 'valibot';
import { createOperationError, getErrorMessage } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { FileQuote, ToolResult } from '../../contracts/messages.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { type LocatedFile, createFileLocator } from '../../context/selection/locator.ts';
import { readSourceText } from '../../context/derive/source.ts';
import { type BufferAllocator, readResolvedFile, createArenaAllocator } from '../../workspace/fs/read.ts';
import { formatNoFilesMessage, listVisibleFiles, PATH_FILTER_SCHEMA } from './list.ts';
import { type RegexMatcher, startRegexMatcher } from './regex-matcher.ts';
import { defineTool, withDescription, createSuccessResult, type Tool } from '../tool.ts';

const MAX_MATCHES = 200;
const MAX_CONTEXT_LINES = 10;
/** Keeps a result with context lines within the tool output limit, so that `quotes` lists exactly what is sent. */
const MAX_RESULT_BYTES = LIMITS.toolOutputBytes - 1024;
const MAX_RESULT_LINES = LIMITS.toolOutputLines - 4;
const MAX_EXCERPT_CHARS = 240;
/** One batch of files is read while the one before it is matched. */
const BATCH_BYTES = 1 << 20;
const BATCH_FILES = 256;
const BATCH_LINES = 10_000;

interface Match {
  path: string;
  digest: Digest;
  line: number;
  text: string;
  /** The context lines that precede and follow it. */
  before: string[];
  after: string[];
}

interface FileBatch {
  texts: Map<string, string | Uint8Array>;
  buffer: Buffer<ArrayBuffer>;
}

export const searchTool: Tool = defineTool({
  name: 'search',
  description:
    'Find lines that match a JavaScript regular expression, as path:line:text. ' +
    'Ignored, binary and withheld files are passed over.',
  needs: 'none',
  input: {
    pattern: v.string(),
    ...PATH_FILTER_SCHEMA,
    ignore_case: v.optional(withDescription(v.boolean(), 'Default: false')),
    context: v.optional(
      withDescription(v.pipe(v.number(), v.integer(), v.minValue(0)), 'Lines to show around each match'),
    ),
  },
  async run({ pattern, ignore_case, context = 0, ...filter }, { host }) {
    const linePattern = compilePattern(pattern, ignore_case ? 'i' : '');
    // Most files contain no match, which one pass over the whole text establishes. Only a negative lookaround could
    // miss a match.
    const filePattern = /\(\?<?!/.test(pattern) ? /(?:)/ : compilePattern(pattern, `${linePattern.flags}m`);

    const paths = await listVisibleFiles(host.scope, filter);
    if (paths.length === 0) return createSuccessResult(`Nothing was searched. ${formatNoFilesMessage(filter)}`);
    const contextLineCount = Math.min(context, MAX_CONTEXT_LINES);
    const matcher = startRegexMatcher(host.signal);
    try {
      const matches: Match[] = [];
      for await (const path of findMatchingFiles(matcher, filePattern, readBatches(host.scope, paths))) {
        // Matches are returned only from text that has passed the secret rules.
        const source = await readSourceText(host.scope, path);
        if (source.ok)
          matches.push(...(await findMatchingLines(matcher, linePattern, { ...source, path }, contextLineCount)));
        if (matches.length > MAX_MATCHES) break;
      }
      return buildSearchResult(matches, contextLineCount > 0);
    } finally {
      matcher.close();
    }
  },
});

/** Formats the matches as grep does: `path:line:text`, context as `path-line-text`, and `--` between groups. */
function buildSearchResult(matches: Match[], hasContext: boolean): ToolResult {
  const output: string[] = [];
  const quotes = new Map<string, FileQuote>();
  let byteCount = 0;
  let shownCount = 0;
  for (const [index, { path, digest, line, text, before, after }] of matches.slice(0, MAX_MATCHES).entries()) {
    const previousRange = quotes.get(path)?.lines.at(-1);
    const next = matches[index + 1];
    const from = Math.max(line - before.length, (previousRange?.[1] ?? 0) + 1);
    const to = Math.min(line + after.length, next?.path === path ? next.line - 1 : Infinity);
    const isAdjacent = hasContext && previousRange?.[1] === from - 1;
    const lines = [
      ...(hasContext && !isAdjacent && index > 0 ? ['--'] : []),
      ...before.slice(before.length - (line - from)).map((context, offset) => `${path}-${from + offset}-${context}`),
      `${path}:${line}:${text}`,
      ...after.slice(0, to - line).map((context, offset) => `${path}-${line + 1 + offset}-${context}`),
    ];
    byteCount += Buffer.byteLength(lines.join('\n')) + 1;
    if (byteCount > MAX_RESULT_BYTES || output.length + lines.length > MAX_RESULT_LINES) break;
    output.push(...lines);
    shownCount++;
    if (isAdjacent) previousRange[1] = to;
    else quotes.getOrInsert(path, { path, source_digest: digest, lines: [] }).lines.push([from, to]);
  }
  if (shownCount < matches.length)
    output.push(`[Stopped after ${shownCount} matches. Narrow the pattern, path or glob.]`);
  return { ...createSuccessResult(output.join('\n') || 'No matches.'), quotes: [...quotes.values()] };
}

function compilePattern(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, /\\p\{/i.test(pattern) ? `${flags.replace('u', '')}u` : flags);
  } catch (error) {
    throw createOperationError(
      'bad_pattern',
      `${getErrorMessage(error)}.`,
      'Put a backslash before characters that are meant literally.',
    );
  }
}

async function* findMatchingFiles(
  matcher: RegexMatcher,
  pattern: RegExp,
  batches: AsyncIterator<FileBatch>,
): AsyncIterable<string> {
  for (let batch = await batches.next(); !batch.done;) {
    const { texts, buffer } = batch.value;
    const waitForOffsets = matcher.search(pattern, [...texts.values()], [buffer.buffer]);
    batch = await batches.next();
    const offsets = await waitForOffsets();
    yield* [...texts.keys()].filter((_, index) => offsets[index] !== -1);
  }
}

async function* readBatches(scope: WorkspaceContext, paths: string[]): AsyncGenerator<FileBatch> {
  const locator = createFileLocator(scope.workspace);
  for (let nextIndex = 0; nextIndex < paths.length;) {
    const batch: FileBatch = { texts: new Map(), buffer: Buffer.allocUnsafeSlow(2 * BATCH_BYTES) };
    const allocate = createArenaAllocator(batch.buffer);
    for (
      let bytes = 0;
      nextIndex < paths.length && bytes < BATCH_BYTES && batch.texts.size < BATCH_FILES;
      nextIndex++
    ) {
      const file = locator.locateListedPath(paths[nextIndex]!);
      batch.texts.set(paths[nextIndex]!, readPlainUtf8(file, allocate) ?? (await readDecodedText(scope, file.path)));
      bytes += file.size ?? 0;
    }
    yield batch;
  }
}

/**
 * Returns the bytes of a plain UTF-8 file, or null. This skips the hashing and scanning that only a matching file
 * needs.
 */
function readPlainUtf8(file: LocatedFile, allocate: BufferAllocator): Uint8Array | null {
  const read = file.ok ? readResolvedFile(file, allocate) : file;
  return read.ok && isUtf8(read.bytes) && !read.bytes.includes(0) ? read.bytes : null;
}

async function readDecodedText(scope: WorkspaceContext, path: string): Promise<string> {
  const source = await readSourceText(scope, path);
  return source.ok ? source.text : '';
}

async function findMatchingLines(
  matcher: RegexMatcher,
  pattern: RegExp,
  { path, text, digest }: { path: string; text: string; digest: Digest },
  contextLineCount: number,
): Promise<Match[]> {
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const getContext = (start: number, end: number): string[] =>
    lines.slice(start, end).map((line) => formatExcerpt(line, 0));
  const matches: Match[] = [];
  for (let batchStart = 0; batchStart < lines.length && matches.length <= MAX_MATCHES; batchStart += BATCH_LINES) {
    const batch = lines.slice(batchStart, batchStart + BATCH_LINES);
    for (const [index, offset] of (await matcher.search(pattern, batch)()).entries()) {
      if (offset === -1 || matches.length > MAX_MATCHES) continue;
      const line = batchStart + index + 1;
      const before = getContext(Math.max(0, line - 1 - contextLineCount), line - 1);
      const after = getContext(line, line + contextLineCount);
      matches.push({ path, digest, line, text: formatExcerpt(batch[index]!, offset), before, after });
    }
  }
  return matches;
}

function formatExcerpt(line: string, offset: number): string {
  if (line.length <= MAX_EXCERPT_CHARS) return line;
  const start = Math.max(0, offset - MAX_EXCERPT_CHARS / 4);
  const end = start + MAX_EXCERPT_CHARS;
  // The UTF-8 round trip replaces a lone surrogate at either end, which providers reject.
  return `${start > 0 ? '…' : ''}${Buffer.from(line.slice(start, end)).toString()}${end < line.length ? '…' : ''}`;
}
