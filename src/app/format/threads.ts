import type { ThreadSummary } from '../../contracts/relay.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { formatCost, formatPlural } from '../../contracts/text/format.ts';
import type { PruneResult } from '../../contracts/ui/thread-list.ts';
import { formatTable } from './table.ts';

/** Formats one row for each thread, followed by its excerpt if it has one. `query` explains an empty list. */
export function formatThreads(
  threads: Omit<ThreadSummary, 'run'>[],
  query: { search?: string; automations?: boolean } = {},
): string[] {
  if (threads.length === 0) {
    if (query.search) return [`No thread matches: ${escapeSingleLine(query.search)}`];
    return [query.automations ? 'This project has no automation thread.' : 'This project has no thread yet.'];
  }
  const rows = threads.map((thread) => [
    thread.id,
    String(thread.revision ?? ''),
    thread.status,
    formatLocalTime(thread.updated_at),
    typeof thread.cost_usd === 'number' ? formatCost(thread.cost_usd) : '',
    formatTitle(thread),
  ]);
  const [header, ...lines] = formatTable(
    [['THREAD', 'REVISION', 'STATUS', 'UPDATED', 'COST', 'TITLE'], ...rows],
    [1, 4],
  );
  return [
    header!,
    ...threads.flatMap(({ match }, index) => [
      lines[index]!,
      ...(match ? [`  ${match.seq}. ${match.role}: ${escapeSingleLine(match.excerpt)}`] : []),
    ]),
  ];
}

export function formatPruneResult({ deleted, kept, warnings }: PruneResult, dryRun: boolean): string[] {
  return [
    `${dryRun ? 'Would delete' : 'Deleted'} ${formatPlural(deleted.length, 'automation thread')}.`,
    ...(dryRun ? deleted : []),
    ...kept.flatMap(({ id, reason }) => `Kept ${id}: ${reason}`.split('\n')),
    ...warnings,
  ];
}

function formatTitle({ title, forked_from, fork_count, automation }: Omit<ThreadSummary, 'run'>): string {
  const labels = [
    automation && 'automation',
    forked_from && `fork of ${forked_from}`,
    fork_count && formatPlural(fork_count, 'fork'),
  ].filter(Boolean);
  return `${title || '(no message yet)'}${labels.length > 0 ? ` (${labels.join(', ')})` : ''}`;
}

function formatLocalTime(time: number): string {
  const date = new Date(time);
  return new Date(time - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}
