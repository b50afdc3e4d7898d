import type {
  PromptResponse as BasePromptResponse,
  Usage as ReportedUsage,
  UsageUpdate,
} from '@agentclientprotocol/sdk/unstable';
import { EMPTY_USAGE, type Usage } from '../../contracts/model.ts';
import type { AcpProfile } from './profiles.ts';

/** Agents report `usage` in the prompt response, although the SDK's schema has no such field. */
export type PromptResponse = BasePromptResponse & { usage?: ReportedUsage | null };

/**
 * Agents compact only when at least this fraction of the window is used. Below that, long reasoning can also reduce the
 * count.
 */
const MIN_COMPACTION_WINDOW_FRACTION = 0.2;
const MAX_COMPACTED_SIZE_RATIO = 0.6;

export function toUsage(
  reported: ReportedUsage | null | undefined,
  { usage }: AcpProfile,
  requests: number,
  cost: number | null,
): Usage {
  const baseUsage = { ...EMPTY_USAGE, cost_usd: cost, requests };
  // The counts for only the last of several steps would be mistaken for the total.
  if (typeof reported?.inputTokens !== 'number' || (usage.covers === 'last_step' && requests > 1)) return baseUsage;
  const cached = (reported.cachedReadTokens ?? 0) + (reported.cachedWriteTokens ?? 0);
  const inputExcludesCached =
    !usage.inputIncludesCached && reported.totalTokens >= reported.inputTokens + cached + (reported.outputTokens ?? 0);
  return {
    ...baseUsage,
    input_tokens: reported.inputTokens + (inputExcludesCached ? cached : 0),
    cache_read_tokens: reported.cachedReadTokens ?? null,
    cache_write_tokens: reported.cachedWriteTokens ?? null,
    output_tokens:
      typeof reported.outputTokens === 'number' ? reported.outputTokens + (reported.thoughtTokens ?? 0) : null,
  };
}

/** Returns whether the token count dropped enough to indicate a compaction, for agents that do not report one. */
export function indicatesCompaction(previousTokens: number | undefined, { used, size }: UsageUpdate): boolean {
  return (
    previousTokens !== undefined &&
    previousTokens >= size * MIN_COMPACTION_WINDOW_FRACTION &&
    used < previousTokens * MAX_COMPACTED_SIZE_RATIO
  );
}
