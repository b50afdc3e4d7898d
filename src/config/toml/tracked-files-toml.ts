import type { TrackedEntry } from '../../contracts/settings.ts';
import {
  applyTomlSplices,
  createInsertion,
  findCommentBlockStart,
  findKeyValue,
  setTomlKey,
  formatTomlString,
  parseTomlText,
  type TomlBlock,
  type TomlKeyValue,
  type TomlSplice,
  type TomlText,
} from './edit.ts';

/** Entries are identified by their index in the list. */
export interface TrackedChanges {
  updated: Map<number, TrackedEntry>;
  removed: Set<number>;
  /** New entries, by the index of the entry that they precede. */
  inserted: Map<number, TrackedEntry[]>;
  added: TrackedEntry[];
}

type TomlArray = Extract<TomlKeyValue['value'], { type: 'InlineArray' }>;
type TomlTable = Extract<TomlBlock, { items: unknown }>;

const TRACKED_FILES_KEY = 'tracked_files';
export const DEFAULT_FLAGS = { auto_aggregate: true, force_full: false };
const FLAGS = ['auto_aggregate', 'force_full'] as const;

/**
 * Applies `changes` in the form that `text` uses, an array or `[[tracked_files]]` tables, and preserves everything
 * else.
 */
export function applyTrackedFileChanges(text: string, changes: TrackedChanges): string {
  const toml = parseTomlText(text);
  const sections = toml.blocks.filter(
    (block): block is TomlTable => 'items' in block && block.key.item.value.join('.') === TRACKED_FILES_KEY,
  );
  if (sections.length > 0)
    return applyTomlSplices(text, [
      ...buildTableInsertions(toml, sections, changes),
      ...buildTableSplices(toml, sections, changes),
    ]);
  const list = findKeyValue(toml.blocks, TRACKED_FILES_KEY)?.value as TomlArray | undefined;
  if (list)
    return applyTomlSplices(text, [
      ...buildArrayInsertions(toml, list, changes),
      ...buildArraySplices(toml, list, changes),
    ]);
  return changes.added.length > 0 ? applyTrackedFileChanges(setTomlKey(text, TRACKED_FILES_KEY, '[]'), changes) : text;
}

function buildArrayInsertions(toml: TomlText, list: TomlArray, { inserted }: TrackedChanges): TomlSplice[] {
  return [...inserted].map(([index, entries]) => {
    const offset = toml.getStartOffset(list.items[index]!.item);
    const indent = toml.text.slice(toml.getLineStart(offset), offset);
    const items = entries.map((entry) => formatInlineEntry(entry, formatTomlString(entry.path)));
    return indent.trim() === ''
      ? createInsertion(
          findCommentBlockStart(toml, offset),
          items.map((item) => `${indent}${item},${toml.eol}`).join(''),
        )
      : createInsertion(offset, `${items.join(', ')}, `);
  });
}

function buildTableInsertions(toml: TomlText, sections: TomlTable[], { inserted }: TrackedChanges): TomlSplice[] {
  return [...inserted].map(([index, entries]) =>
    createInsertion(
      findCommentBlockStart(toml, toml.getStartOffset(sections[index]!)),
      entries.map((entry) => formatTableEntry(entry, toml.eol) + toml.eol + toml.eol).join(''),
    ),
  );
}

function buildArraySplices(toml: TomlText, list: TomlArray, { updated, removed, added }: TrackedChanges): TomlSplice[] {
  const splices = list.items.flatMap(({ item }, index): TomlSplice[] => {
    const [from, to] = [toml.getStartOffset(item), toml.getEndOffset(item)];
    if (removed.has(index)) return buildRemovalSplices(toml, from, to);
    const entry = updated.get(index);
    if (!entry) return [];
    const value = item as TomlKeyValue['value'];
    if (value.type !== 'InlineTable') return [{ from, to, text: formatInlineEntry(entry, toml.text.slice(from, to)) }];
    const pairs = value.items.map((row) => row.item);
    // A multiline table may contain comments, so only its values are replaced.
    if (value.loc.start.line !== value.loc.end.line) return buildFlagSplices(toml, pairs, entry, 'inline');
    const path = findKeyValue(pairs, 'path')!.value;
    return [
      { from, to, text: formatInlineEntry(entry, toml.text.slice(toml.getStartOffset(path), toml.getEndOffset(path))) },
    ];
  });

  const { text, eol } = toml;
  const items = added.map((entry) => formatInlineEntry(entry, formatTomlString(entry.path)));
  const closeBracketOffset = toml.getEndOffset(list) - 1;
  const lastRetained = list.items.findLast((_, index) => !removed.has(index));
  const isBracketOnOwnLine = text.slice(toml.getLineStart(closeBracketOffset), closeBracketOffset).trim() === '';
  const lastItem = list.items.at(-1);
  // A single-line array without a trailing comma does not gain one.
  if (lastRetained && !lastItem!.comma && !isBracketOnOwnLine && lastRetained.loc.end.line === lastItem!.loc.end.line) {
    splices.push({ from: toml.getEndOffset(lastRetained.item), to: toml.getEndOffset(lastItem!.item), text: '' });
  }
  if (added.length === 0) return splices;
  if (lastRetained && !isBracketOnOwnLine)
    return [
      ...splices,
      createInsertion(toml.getEndOffset(lastRetained.item), items.map((item) => `, ${item}`).join('')),
    ];

  const indentReference = lastItem?.item;
  const indent =
    (indentReference &&
      /^[ \t]+/.exec(
        text.slice(toml.getLineStart(toml.getStartOffset(indentReference)), toml.getStartOffset(indentReference)),
      )?.[0]) ||
    '  ';
  const lines = items.map((item) => `${indent}${item},${eol}`).join('');
  if (lastRetained && !lastRetained.comma) splices.push(createInsertion(toml.getEndOffset(lastRetained.item), ','));
  return [
    ...splices,
    isBracketOnOwnLine
      ? createInsertion(toml.getLineStart(closeBracketOffset), lines)
      : createInsertion(closeBracketOffset, eol + lines),
  ];
}

/**
 * Builds the splices that remove an array item and its comma. If the item is alone on its line, the line and its
 * trailing comment are removed too.
 */
function buildRemovalSplices(toml: TomlText, from: number, to: number): TomlSplice[] {
  const { text } = toml;
  const separatorPattern = /(?:\s|#[^\n]*\n)*,[ \t]*/y;
  separatorPattern.lastIndex = to;
  const after = separatorPattern.exec(text)?.[0] ?? '';
  const isCommaOnLaterLine = after.includes('\n');
  const end = isCommaOnLaterLine ? to : to + after.length;
  const commaOffset = to + after.lastIndexOf(',');
  const commaSplices = isCommaOnLaterLine ? [{ from: commaOffset, to: commaOffset + 1, text: '' }] : [];

  const before = text.slice(toml.getLineStart(from), from);
  if (before.trim() === '' && /^\s*(?:#|$)/.test(text.slice(end, toml.getLineEnd(end)))) {
    return [{ from: toml.getLineStart(from), to: toml.getNextLineStart(end), text: '' }, ...commaSplices];
  }
  return [{ from, to: end, text: '' }, ...commaSplices];
}

function buildTableSplices(
  toml: TomlText,
  sections: TomlTable[],
  { updated, removed, added }: TrackedChanges,
): TomlSplice[] {
  const { text, eol } = toml;
  const getKeyValues = (section: TomlTable) => section.items.filter((row) => 'equals' in row);
  const splices = sections.flatMap((section, index): TomlSplice[] => {
    const entry = updated.get(index);
    if (!removed.has(index)) return entry ? buildFlagSplices(toml, getKeyValues(section), entry, 'rows') : [];
    const lines = [section.key, ...getKeyValues(section)].map((node) => ({
      from: toml.getLineStart(toml.getStartOffset(node)),
      to: toml.getNextLineStart(toml.getEndOffset(node)),
      text: '',
    }));
    const last = lines.at(-1)!;
    if (text.startsWith(eol, last.to)) last.to += eol.length;
    return lines;
  });

  const tables = added.map((entry) => formatTableEntry(entry, eol));
  const end = toml.getEndOffset(getKeyValues(sections.at(-1)!).at(-1)!);
  if (tables.length === 0) return splices;
  if (removed.has(sections.length - 1))
    return [...splices, createInsertion(toml.getNextLineStart(end), tables.join(eol + eol) + eol + eol)];
  return [...splices, createInsertion(toml.getLineEnd(end), tables.map((table) => eol + eol + table).join(''))];
}

/** Builds the splices that update a table's existing flags and insert the missing ones after its `path`. */
function buildFlagSplices(
  toml: TomlText,
  pairs: TomlKeyValue[],
  entry: TrackedEntry,
  form: 'inline' | 'rows',
): TomlSplice[] {
  const path = findKeyValue(pairs, 'path')!;
  const indent = toml.text.slice(toml.getLineStart(toml.getStartOffset(path)), toml.getStartOffset(path));
  return FLAGS.flatMap((flag) => {
    const oldValue = findKeyValue(pairs, flag)?.value;
    if (oldValue)
      return [{ from: toml.getStartOffset(oldValue), to: toml.getEndOffset(oldValue), text: String(entry[flag]) }];
    if (entry[flag] === DEFAULT_FLAGS[flag]) return [];
    const row = `${flag} = ${entry[flag]}`;
    if (form === 'inline') return [createInsertion(toml.getEndOffset(path.value), `, ${row}`)];
    return [createInsertion(toml.getLineEnd(toml.getEndOffset(path.value)), toml.eol + indent + row)];
  });
}

function formatTableEntry(entry: TrackedEntry, eol: string): string {
  return [`[[${TRACKED_FILES_KEY}]]`, `path = ${formatTomlString(entry.path)}`, ...formatFlagAssignments(entry)].join(
    eol,
  );
}

function formatInlineEntry(entry: TrackedEntry, path: string): string {
  const rows = formatFlagAssignments(entry);
  return rows.length === 0 ? path : `{ path = ${path}, ${rows.join(', ')} }`;
}

function formatFlagAssignments(entry: TrackedEntry): string[] {
  return FLAGS.filter((flag) => entry[flag] !== DEFAULT_FLAGS[flag]).map((flag) => `${flag} = ${entry[flag]}`);
}
