import type { Ledger } from '../../contracts/ledger.ts';
import type { ModelReply } from '../../contracts/model.ts';
import type { RequestChange } from '../../contracts/request.ts';

/**
 * Applies the provider's `report` of what it cleared from a request to that request's `ledger` and `changes`. If it
 * cleared nothing, as behind some gateways, the results count as present again and later batches use placeholders.
 */
export function applyClearingReport(
  ledger: Ledger,
  changes: RequestChange[],
  report: ModelReply['cleared'],
): { ledger: Ledger; changes: RequestChange[] } {
  const batch = changes.filter((change) => change.type === 'pruned').findLast(({ by }) => by === 'provider');
  if (!report?.toolUses) {
    if (!batch) return { ledger, changes };
    return {
      ledger: { ...ledger, cleared: [], clearingIgnored: true },
      changes: changes.filter((change) => change !== batch),
    };
  }
  // The report covers every result cleared so far, not only the latest batch.
  const earlierCount = (ledger.cleared?.length ?? 0) - (batch?.count ?? 0);
  const reported = {
    count: Math.max(0, report.toolUses - earlierCount),
    tokens: Math.max(0, report.tokens - (earlierCount > 0 ? (ledger.clearedTokens ?? 0) : 0)),
  };
  return {
    ledger: { ...ledger, clearedTokens: report.tokens },
    changes: changes.map((change) => (change === batch ? { ...batch, ...reported } : change)),
  };
}
