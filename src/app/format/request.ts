import type { Evidence } from '../../contracts/records.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { formatCost, formatCount, formatExactCount, formatPlural } from '../../contracts/text/format.ts';
import { formatShortDigest } from '../../contracts/text/labels.ts';
import type { LineRange, RequestResult, Waybill } from '../../contracts/waybill.ts';
import { formatTable, indentLines } from './table.ts';

const MAX_LISTED_RESULTS = 20;
const MAX_LISTED_RANGES = 3;

/** Formats the tool results of a waybill's request, and the size of each part of it. */
export function formatRequest(waybill: Waybill, listAll: boolean): string[] {
  const { request } = waybill;
  if (!request) return [];
  const { total_tokens: total, window_tokens: window, reported_tokens: reported } = request;
  const name = request.number === undefined ? 'Next request' : `Request ${request.number} of ${request.count}`;
  const parts = [
    `system prompt ${formatCount(request.system_tokens)}`,
    `tools ${formatCount(request.tools_tokens)}`,
    `context ${formatCount(request.context_tokens)}`,
    `history ${formatCount(request.history_tokens)}`,
  ];
  const summary = [
    `${name}: about ${formatCount(total)} tokens (${parts.join(', ')})`,
    ...(window === null ? [] : [`${Math.round((100 * total) / window)}% of the ${formatCount(window)} window`]),
    ...(reported ? [`${formatCount(reported)} reported`] : []),
  ];
  return [...formatToolResults(waybill, listAll), summary.join(' · ')];
}

export function formatCacheEvidence({ prunings = [], refreshes }: Evidence): string[] {
  const lines = prunings.map(
    ({ request, results, tokens, by }) =>
      `${by === 'provider' ? 'The provider cleared' : 'Pruned'} ${formatPlural(results, 'old tool result')} before request ${request}, which freed ${by === 'provider' ? '' : 'about '}${formatCount(tokens)} tokens.`,
  );
  if (!refreshes?.count) return lines;
  const { count, tokens, cost_usd } = refreshes;
  return [
    ...lines,
    `Refreshed ${formatCount(tokens)} cached tokens ${formatPlural(count, 'time')} while waiting · cost ${formatCost(cost_usd)}`,
  ];
}

/** Lists the largest results that the model still reads, or all results, in the order of the conversation. */
function formatToolResults({ results = [], reads = [] }: Waybill, listAll: boolean): string[] {
  if (results.length === 0) return [];
  const bySize = results.toSorted((a, b) => Number(a.pruned) - Number(b.pruned) || b.tokens - a.tokens);
  const listed = new Set(listAll ? bySize : bySize.slice(0, MAX_LISTED_RESULTS));
  const readsByMessage = Map.groupBy(reads, ({ message }) => message);
  const formatRow = ({ message, tool, subject, tokens, pruned }: RequestResult): string[] => {
    const quoted = readsByMessage.get(message) ?? [];
    const [read] = quoted.length === 1 ? quoted : [];
    const label = read ? `${read.path}:${formatLineRanges(read.lines)}` : subject;
    return [
      String(message),
      tool,
      formatExactCount(read?.tokens ?? tokens),
      formatShortDigest(read?.source_digest ?? null),
      pruned ? 'pruned' : '',
      quoted.length > 1 ? `${label} (lines of ${quoted.length} files)` : label,
    ].map(escapeSingleLine);
  };
  const rows = results.filter((result) => listed.has(result)).map(formatRow);
  const prunedCount = results.filter(({ pruned }) => pruned).length;
  const unlistedCount = results.length - rows.length;
  return [
    `${formatPlural(results.length, 'tool result')}${prunedCount > 0 ? `, ${prunedCount} pruned` : ''}. Remove one with /remove ID.`,
    ...indentLines(formatTable([['ID', 'TOOL', 'TOKENS', 'DIGEST', 'STATE', 'SUBJECT'], ...rows], [2])),
    ...indentLines(unlistedCount > 0 ? [`…and ${unlistedCount} smaller or pruned. List them with --all.`] : []),
  ];
}

function formatLineRanges(ranges: LineRange[]): string {
  const listed = ranges
    .slice(0, MAX_LISTED_RANGES)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return listed.join(',') + (ranges.length > MAX_LISTED_RANGES ? ',…' : '');
}
