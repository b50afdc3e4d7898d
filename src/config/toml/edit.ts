// Edits TOML text by offset. The library's own `patch` deletes the comments above a removed entry, including a file's
// header comment.
import { parseDocument, type TomlDocument } from '@decimalturn/toml-patch';

export type TomlBlock = TomlDocument['cst'][number];
export type TomlKeyValue = Extract<TomlBlock, { equals: number }>;
export type TomlNode = Pick<TomlBlock, 'loc'>;

export interface TomlSplice {
  from: number;
  to: number;
  text: string;
}

export interface TomlText {
  text: string;
  blocks: TomlBlock[];
  /** The line ending that the file uses. */
  eol: string;
  getStartOffset(node: TomlNode): number;
  getEndOffset(node: TomlNode): number;
  getLineStart(offset: number): number;
  /** Returns the offset just before the line ending. */
  getLineEnd(offset: number): number;
  /** Returns the offset just after the line ending. */
  getNextLineStart(offset: number): number;
}

export function parseTomlText(text: string): TomlText {
  const lineOffsets = [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1)];
  const getNextLineStart = (offset: number) => text.indexOf('\n', offset) + 1 || text.length;
  return {
    text,
    blocks: parseDocument(text).cst,
    eol: /\r?\n/.exec(text)?.[0] ?? '\n',
    getStartOffset: ({ loc }) => lineOffsets[loc.start.line - 1]! + loc.start.column,
    getEndOffset: ({ loc }) => lineOffsets[loc.end.line - 1]! + loc.end.column,
    getLineStart: (offset) => (offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1),
    getLineEnd: (offset) => offset + text.slice(offset, getNextLineStart(offset)).replace(/\r?\n$/, '').length,
    getNextLineStart,
  };
}

/** Applies `splices`, which must not overlap, to `text`. Insertions at the same offset keep their order. */
export function applyTomlSplices(text: string, splices: TomlSplice[]): string {
  let result = '';
  let position = 0;
  for (const splice of splices.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    result += text.slice(position, Math.max(position, splice.from)) + splice.text;
    position = Math.max(position, splice.to);
  }
  return result + text.slice(position);
}

export function createInsertion(offset: number, text: string): TomlSplice {
  return { from: offset, to: offset, text };
}

export function findKeyValue(nodes: readonly TomlBlock[], key: string): TomlKeyValue | undefined {
  return nodes.find((node): node is TomlKeyValue => 'equals' in node && node.key.value.join('.') === key);
}

/** Formats `value` as a TOML string. Every JSON escape is also valid in TOML. */
export function formatTomlString(value: string): string {
  return JSON.stringify(value);
}

/**
 * Sets the top-level `key` to `value`, which is in TOML syntax. A new key is inserted above the first table and that
 * table's comment.
 */
export function setTomlKey(text: string, key: string, value: string): string {
  const toml = parseTomlText(text);
  const { eol } = toml;
  const oldValue = findKeyValue(toml.blocks, key)?.value;
  if (oldValue)
    return applyTomlSplices(text, [
      { from: toml.getStartOffset(oldValue), to: toml.getEndOffset(oldValue), text: value },
    ]);

  const line = `${key} = ${value}`;
  const lastPair = toml.blocks.findLast((block) => 'equals' in block);
  if (lastPair)
    return applyTomlSplices(text, [createInsertion(toml.getLineEnd(toml.getEndOffset(lastPair)), eol + line)]);
  const table = toml.blocks.find((block) => 'items' in block);
  if (!table) return text + (text === '' || text.endsWith('\n') ? '' : eol) + line + eol;

  return applyTomlSplices(text, [
    createInsertion(findCommentBlockStart(toml, toml.getStartOffset(table)), line + eol + eol),
  ]);
}

/** Returns the start of the comment lines directly above the line at `offset`, or else the start of that line. */
export function findCommentBlockStart(toml: TomlText, offset: number): number {
  let start = toml.getLineStart(offset);
  // Editors read `#:schema` only at the start of a file.
  while (start > 0 && /^\s*#(?!:)/.test(toml.text.slice(toml.getLineStart(start - 1), start)))
    start = toml.getLineStart(start - 1);
  return start;
}
