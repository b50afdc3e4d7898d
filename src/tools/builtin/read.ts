import * as v from 'valibot';
import { createOperationError } from '../../contracts/errors.ts';
import { formatBytes, formatPlural } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { FileReadInfo, ToolResult } from '../../contracts/messages.ts';
import { type Tier, TIERS } from '../../contracts/selection.ts';
import type { LineRange } from '../../contracts/waybill.ts';
import { coversLineRange } from '../../conversation/ledger/reads.ts';
import { createFrame, quoteString } from '../../context/compose/render.ts';
import { listSkills } from '../../context/instructions/skills/discovery.ts';
import { readInstructionText, type SourceText } from '../../context/derive/source.ts';
import { splitLines } from '../../workspace/text/diff.ts';
import { computeDigest } from '../../util/digest.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { renderChangedLines } from './changed-lines.ts';
import { getReceivedContent } from './received-content.ts';
import {
  defineTool,
  withDescription,
  problemToError,
  positiveInteger,
  createSuccessResult,
  type Tool,
  type ToolContext,
} from '../tool.ts';

/** Reserved within the output limit for the frame and the next-offset hint. */
const RESERVED_BYTES = 1024;
const PAGE_LINES = LIMITS.toolOutputLines - 4;
/** One page takes about a fifth of a small window. A larger page would be compacted before the model received it. */
const PAGE_BYTES_PER_TOKEN = 0.8;

const SYMBOL_SELECTOR = /^(.+?)#([^/]+)$/;

interface ReadRequest {
  path: string;
  view?: Tier;
  offset?: number;
  limit?: number;
  skill?: string;
}

export const readTool: Tool = defineTool({
  name: 'read',
  description:
    'Read a text file, verbatim and without line numbers. A long file comes in pages. ' +
    'Lines that the conversation already holds unchanged are not repeated.',
  needs: 'history',
  input: {
    path: withDescription(v.string(), 'A file, or path#Symbol for one declaration, such as src/a.ts#Server.start'),
    view: v.optional(withDescription(v.picklist(TIERS), 'skeleton hides function bodies; outline also hides comments')),
    offset: v.optional(withDescription(positiveInteger, 'The first line, from 1')),
    limit: v.optional(withDescription(positiveInteger, 'How many lines')),
  },
  run: (input, context) => readFile(context, input),
});

export const skillTool: Tool = defineTool({
  name: 'skill',
  description: 'Load the instructions of a skill from the skill list, when the task matches its description.',
  needs: 'history',
  input: { name: v.string() },
  async run({ name }, context) {
    const { payload, scope } = context.host;
    if (payload.blocks.some((block) => block.kind === 'skill' && block.id === name)) {
      return createSuccessResult(`The skill ${quoteString(name)} is in context already.`);
    }
    const skills = (await listSkills(scope)).skills.filter(({ user_only }) => !user_only);
    const skill = skills.find(({ id }) => id === name);
    if (skill) return readFile(context, { path: skill.path, skill: name });
    throw createOperationError(
      'unknown_skill',
      `There is no skill ${name}.`,
      `Skills: ${skills.map(({ id }) => id).join(', ') || 'none'}.`,
    );
  },
});

async function readFile(context: ToolContext, request: ReadRequest): Promise<ToolResult> {
  const { scope, conversation } = context.host;
  const { view = 'full' } = request;
  let source = await readInstructionText(scope, request.path);
  // A path that exists takes precedence over path#Symbol.
  const [, path, symbol] =
    (!source.ok && source.omission.code === 'missing' && SYMBOL_SELECTOR.exec(request.path)) || [];
  if (path !== undefined) source = await readInstructionText(scope, path);
  if (!source.ok) throw problemToError(source.omission);

  if (symbol !== undefined) {
    const [from, to] = await (await import('./read-view.ts')).locateSymbol(source, symbol);
    const offset =
      request.offset !== undefined && request.offset > from && request.offset <= to ? request.offset : from;
    return readPage(context, source, { offset, limit: Math.min(request.limit ?? Infinity, to - offset + 1) });
  }
  if (view !== 'full' && !getReceivedContent(conversation, source).hasFullText) {
    const { readView } = await import('./read-view.ts');
    const result = await readView(source, view, { bytes: getMaxPageBytes(context), lines: PAGE_LINES });
    if (result) return result;
  }
  return readPage(context, source, request);
}

function getMaxPageBytes({ window }: ToolContext): number {
  return Math.min(LIMITS.toolOutputBytes - RESERVED_BYTES, (window ?? Infinity) * PAGE_BYTES_PER_TOKEN);
}

async function readPage(
  context: ToolContext,
  source: SourceText,
  request: Omit<ReadRequest, 'path'>,
): Promise<ToolResult> {
  const { host } = context;
  const { path } = source;
  const allLines = splitLines(source.text);
  if (allLines.length === 0) return createSuccessResult(`${quoteString(path)} is empty.`);

  const from = request.offset ?? 1;
  if (from > allLines.length)
    throw createOperationError('past_the_end', `${path} has only ${formatPlural(allLines.length, 'line')}.`);
  const lastLine = Math.min(allLines.length, from - 1 + (request.limit ?? allLines.length));
  const received = getReceivedContent(host.conversation, source);
  const buildReadInfo = (lines: LineRange): FileReadInfo => ({
    path,
    source_digest: source.digest,
    lines,
    whole: lines[0] === 1 && lines[1] === allLines.length,
  });
  const attachFullText = (read: FileReadInfo): FileReadInfo =>
    coversLineRange([...received.lines, read.lines], [1, allLines.length])
      ? { ...read, text: { digest: host.conversation.storeBody(source.text), lines: allLines.length } }
      : read;
  const createReferenceResult = (lines: LineRange): ToolResult => {
    const state = received.lastSawOtherVersion
      ? 'are as they were there, without the later changes'
      : 'have not changed';
    const text = `The conversation above holds lines ${lines.join('-')} of ${quoteString(path)}, and they ${state}.`;
    return {
      ...createSuccessResult(text + formatNextOffsetHint(lines[1], allLines.length)),
      read: { ...buildReadInfo(lines), reference: true },
    };
  };
  const maxBytes = getMaxPageBytes(context);

  // Reading most of a file would duplicate its body, so only the changes are sent. A few lines are an excerpt, and are
  // returned as requested.
  const { latestDigest: base } = received;
  if (base && base !== computeDigest(source.text) && !request.skill && (lastLine - from + 1) * 2 > allLines.length) {
    const changes = await renderChangedLines(path, decodeUtf8(host.conversation.getBody(base)), source.text);
    if (changes && Buffer.byteLength(changes) <= maxBytes && splitLines(changes).length <= PAGE_LINES) {
      const text = `${quoteString(path)} differs from its last copy above only in these lines. It has ${formatPlural(allLines.length, 'line')}.`;
      return {
        ...createSuccessResult(`${text}\n${changes}`),
        read: attachFullText({ ...buildReadInfo([1, allLines.length]), base }),
      };
    }
  }
  if (coversLineRange(received.lines, [from, lastLine])) return createReferenceResult([from, lastLine]);

  const page = takeLinesWithinBytes(allLines.slice(from - 1, Math.min(lastLine, from - 1 + PAGE_LINES)), maxBytes);
  if (page.length === 0) {
    const size = formatBytes(Buffer.byteLength(allLines[from - 1] ?? ''));
    throw createOperationError(
      'long_line',
      `Line ${from} of ${path} is ${size} long, more than one read holds.`,
      'Search in it, or read from the next line.',
    );
  }
  const read = buildReadInfo([from, from + page.length - 1]);
  if (coversLineRange(received.lines, read.lines)) return createReferenceResult(read.lines);

  const body = page.join('');
  const viewFields = { view: read.whole ? 'full' : 'range', digest: computeDigest(body) } as const;
  const { open, close } = request.skill
    ? createFrame({ kind: 'skill', id: request.skill, path, role: 'instructions', ...viewFields, lines: [read.lines] })
    : createFrame({ kind: 'file', id: path, role: 'data', ...viewFields, lines: [read.lines] });
  return {
    ...createSuccessResult(open + body + close + formatNextOffsetHint(read.lines[1], allLines.length).trimStart()),
    read: attachFullText(read),
  };
}

function takeLinesWithinBytes(lines: string[], maxBytes: number): string[] {
  let remainingBytes = maxBytes;
  const overflowIndex = lines.findIndex((line) => (remainingBytes -= Buffer.byteLength(line)) < 0);
  return overflowIndex === -1 ? lines : lines.slice(0, overflowIndex);
}

function formatNextOffsetHint(lastLine: number, lineCount: number): string {
  return lastLine < lineCount ? ` The file has ${lineCount} lines. Go on with offset ${lastLine + 1}.` : '';
}
