// The error shown when the explicit items exceed the budget.
import { formatBytes, formatCount, formatExactCount } from '../../contracts/text/format.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import type { BudgetLimit } from './input.ts';
import type { Candidate } from '../selection/candidate.ts';
import type { PreparedItem } from '../derive/prepared.ts';

/** Used only for files whose tokens were not counted. */
export const BYTES_PER_TOKEN = 4;
const MAX_LISTED_ITEMS = 5;

export interface SizedCandidate {
  candidate: Candidate;
  /** Null if the tokens were not counted. */
  tokens: number | null;
  bytes: number;
}

export function createOverBudgetBlocker(
  explicitItems: SizedCandidate[],
  limit: BudgetLimit,
  notice: PreparedItem['cost'],
): Blocker {
  const getTokens = ({ tokens, bytes }: SizedCandidate): number => tokens ?? bytes / BYTES_PER_TOKEN;
  let tokens = Math.round(explicitItems.reduce((sum, item) => sum + getTokens(item), 0));
  let bytes = explicitItems.reduce((sum, item) => sum + item.bytes, 0);
  const [maxTokens, maxBytes] = [limit.tokens ?? Infinity, limit.bytes ?? Infinity];
  const fitsWithoutNotice = tokens <= maxTokens && bytes <= maxBytes;
  if (fitsWithoutNotice) [tokens, bytes] = [tokens + notice.tokens, bytes + notice.bytes];

  const qualifier = explicitItems.some((item) => item.tokens === null) ? 'about ' : '';
  const requiredSize =
    tokens <= maxTokens && bytes > maxBytes
      ? `${formatBytes(bytes)}, and the limit is ${formatBytes(maxBytes)}`
      : `${qualifier}${formatExactCount(tokens)} tokens, and the budget is ${formatExactCount(maxTokens)}`;
  const largest = explicitItems
    .sort((a, b) => getTokens(b) - getTokens(a))
    .slice(0, MAX_LISTED_ITEMS)
    .map((item) => `${item.candidate.id} (${formatCandidateSize(item)})`);
  return {
    code: 'over_budget',
    message: `The explicit selection${fitsWithoutNotice ? ', with the list of omissions,' : ''} needs ${requiredSize}. The largest: ${largest.join(', ')}.`,
    remedy:
      'Drop something, pin a range or a skeleton instead, or raise the budget. ' +
      'With on_overflow = "omit", items that do not fit are omitted.',
  };
}

export function formatCandidateSize({ tokens, bytes }: SizedCandidate): string {
  return tokens === null ? formatBytes(bytes) : `${formatCount(tokens)} tokens`;
}
