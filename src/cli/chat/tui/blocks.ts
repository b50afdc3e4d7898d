import { diffLines } from 'diff';
import { type CommandRecord, formatAccess, formatCommandStatus } from '../../../contracts/commands.ts';
import type { ToolCall, ToolResult } from '../../../contracts/messages.ts';
import { escapeSingleLine } from '../../../contracts/text/escape.ts';
import { formatPlural } from '../../../contracts/text/format.ts';
import { formatToolCallSubject } from '../../../contracts/text/labels.ts';
import { applyStyle, styleDiff, styleLines } from '../../style.ts';
import { accent, bold, dim } from './theme.ts';
import { type Block, fitRow, wrapRows } from './transcript.ts';

const FOLDED_ROW_COUNTS = { output: 4, diff: 16, result: 2, message: 20 };
const MAX_DIFF_EDITS = 1000;

export function createUserBlock(text: string, origin?: string): Block {
  const prefix = accent('› ');
  const rows = styleLines('bold', [origin ? `${origin} › ${text}` : text]);
  return (width, isExpanded) => [
    '',
    ...wrapRows(isExpanded ? rows : foldRows(rows, FOLDED_ROW_COUNTS.message), width, origin ? '' : prefix),
  ];
}

export function createReasoningBlock(text: string): Block {
  const rows = styleLines('dim', [text.trim()]);
  return (width, isExpanded) =>
    isExpanded
      ? ['', ...wrapRows(rows, width, dim('∴ '))]
      : ['', fitRow(dim(`∴ Reasoning, ${formatPlural(rows.length, 'line')} (Ctrl-O expands)`), width)];
}

export function formatCallHeading(call: ToolCall, color: 'dim' | 'green' | 'red', command?: CommandRecord): string {
  const details = command ? dim(` (${formatAccess(command.access)}, ${formatCommandStatus(command)})`) : '';
  const subject = escapeSingleLine(formatToolCallSubject(call));
  return `${applyStyle(color, '•')} ${bold(escapeSingleLine(call.name))} ${subject}${details}`;
}

export interface ToolBlockOptions {
  command?: CommandRecord;
  /** Omits the diff of an edit, because its approval has just shown it. */
  wasPreviewed?: boolean;
}

/** A tool call with its own result. Folded, it shows an edit's diff, a command's last lines or a result's first. */
export function createToolBlock(call: ToolCall, result: ToolResult, options: ToolBlockOptions = {}): Block {
  const heading = formatCallHeading(call, result.failed ? 'red' : 'green', options.command);
  return (width, isExpanded) => {
    const lines = result.text.trimEnd().split('\n');
    const style = result.failed ? 'red' : 'dim';
    const diffRows = result.failed || options.wasPreviewed ? [] : formatEditDiff(call);
    const headingRows = ['', ...wrapRows([heading], width)];
    if (isExpanded)
      return [...headingRows, ...wrapRows([...styleLines(style, lines), ...diffRows], width, dim('  └ '))];

    const isOutput = result.failed || call.name === 'shell';
    const count = isOutput ? FOLDED_ROW_COUNTS.output : result.read && lines.length > 1 ? 0 : FOLDED_ROW_COUNTS.result;
    const shownRows = styleLines(style, isOutput ? lines.slice(-count) : lines.slice(0, count));
    const notice = lines.length > count ? [formatFoldNotice(lines.length - count)] : [];
    const rows = isOutput ? [...notice, ...shownRows] : [...shownRows, ...notice];
    const foldedRows = [...rows, ...foldRows(diffRows, FOLDED_ROW_COUNTS.diff)];
    const maxWidth = result.failed ? width * 3 : width - 4;
    const fittedRows = foldedRows.map((row) => fitRow(row.replaceAll('\t', '    '), Math.max(1, maxWidth)));
    return [...headingRows, ...wrapRows(fittedRows, width, dim('  └ '))];
  };
}

function foldRows(rows: string[], count: number): string[] {
  return rows.length > count ? [...rows.slice(0, count), formatFoldNotice(rows.length - count)] : rows;
}

function formatFoldNotice(hiddenCount: number): string {
  return dim(`… ${formatPlural(hiddenCount, 'line')} (Ctrl-O expands)`);
}

/** Returns the coloured diff that the input of an `edit` or `write` call describes, or no rows for another call. */
function formatEditDiff({ name, input }: ToolCall): string[] {
  if (name !== 'edit' && name !== 'write') return [];
  let fields: Record<string, unknown>;
  try {
    fields = { ...JSON.parse(input) };
  } catch {
    return [];
  }
  const [before, after] = [fields.old ?? '', fields.new ?? fields.content];
  if (typeof before !== 'string' || typeof after !== 'string') return [];
  const changes = diffLines(before, after, { maxEditLength: MAX_DIFF_EDITS, ignoreNewlineAtEof: true }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return changes.flatMap(({ value, added, removed }) => {
    const lines = value === '' ? [] : value.replace(/\r?\n$/, '').split(/\r?\n/);
    return lines.flatMap((line) => styleDiff(`${added ? '+' : removed ? '-' : ' '}${line}`));
  });
}
