import { resolve } from 'node:path';
import type { ToolCall as AcpToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { parsePatch } from 'diff';
import type { ToolCall } from '../contracts/messages.ts';
import { escapeControlCharacters, escapeSingleLine } from '../contracts/text/escape.ts';
import { formatToolCallSubject } from '../contracts/text/labels.ts';

const TOOL_KINDS = new Map<string, ToolKind>([
  ['read', 'read'],
  ['recall', 'read'],
  ['list', 'search'],
  ['search', 'search'],
  ['suggest', 'search'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['shell', 'execute'],
]);

/** Editors render Markdown, so `text` goes in a fence that it cannot close. */
export function formatCodeBlock(text: string, language = ''): string {
  const fenceLength = (text.match(/`+/g) ?? []).reduce((length, ticks) => Math.max(length, ticks.length + 1), 3);
  const fence = '`'.repeat(fenceLength);
  return `${fence}${language}\n${escapeControlCharacters(text.replace(/\n$/, ''))}\n${fence}\n`;
}

export function createTextContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text: formatCodeBlock(text) } };
}

/** Converts `call`, whose paths are relative to `root`, to its ACP description. */
export function describeToolCall(call: ToolCall, root: string): Omit<AcpToolCall, 'toolCallId'> {
  const input = parseToolInput(call.input);
  const kind = TOOL_KINDS.get(call.name) ?? 'other';
  const path = typeof input.path === 'string' && kind !== 'other' ? resolve(root, input.path) : undefined;
  const { old: oldText, new: newText, offset } = input;
  const line = Number.isSafeInteger(offset) && Number(offset) > 0 ? Number(offset) : undefined;
  const isReplacement = kind === 'edit' && typeof oldText === 'string' && typeof newText === 'string';
  return {
    title: escapeSingleLine(`${call.name} ${formatToolCallSubject(call)}`.trim()),
    kind,
    rawInput: input,
    locations: path ? [{ path, line }] : [],
    content: path && isReplacement ? [{ type: 'diff', path, oldText, newText }] : [],
  };
}

/** Converts the unified `diff` to one ACP diff for each hunk. Returns none if it is not a valid diff. */
export function convertUnifiedDiff(diff: string, root: string): ToolCallContent[] {
  try {
    return parsePatch(diff).flatMap(({ oldFileName, newFileName, hunks }) => {
      const fileName = newFileName === '/dev/null' ? oldFileName : newFileName;
      if (!fileName) return [];
      return hunks.map(({ lines }) => ({
        type: 'diff' as const,
        path: resolve(root, fileName.replace(/^[ab]\//, '')),
        oldText: oldFileName === '/dev/null' ? null : joinHunkSide(lines, '-'),
        newText: joinHunkSide(lines, '+'),
      }));
    });
  } catch {
    return [];
  }
}

function joinHunkSide(lines: string[], marker: '-' | '+'): string {
  return lines
    .map((line, index) => {
      if (line[0] !== ' ' && line[0] !== marker) return '';
      return line.slice(1) + (lines[index + 1]?.startsWith('\\') ? '' : '\n');
    })
    .join('');
}

/** A model's input may be malformed JSON. The tool's result then reports that. */
function parseToolInput(json: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(json));
  } catch {
    return {};
  }
}
