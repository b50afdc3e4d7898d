import type { Waybill } from '../../src/contracts/waybill.ts';
import { formatShortDigest } from '../../src/contracts/text/labels.ts';
import { runMutation } from '../api/query-client.ts';
import { runSlashCommand } from '../composer/actions.ts';
import { getItemLabel } from '../context/items.ts';
import { getCurrentRoute } from '../shell/router.ts';

/** A carried body or a tool result: content that is in a request without being selected. */
export interface HistoryRow {
  /** The id by which its content is requested. */
  id: string;
  label: string;
  /** Whether `label` is a path. */
  isPath: boolean;
  note: string;
  /** The lines and digest of each file that a result quotes. */
  details: string[];
  tokens: number;
  isPruned: boolean;
  /** Takes it out of later requests. Absent if that is not possible. */
  remove?(): unknown;
}

export function buildCarriedRows({ carried }: Pick<Waybill, 'carried'>): HistoryRow[] {
  return carried.map((body) => ({
    id: body.id,
    label: getItemLabel(body),
    isPath: true,
    note: `carried: ${body.reason.replace('_', ' ')}`,
    details: [formatShortDigest(body.sent_digest)],
    tokens: body.tokens,
    isPruned: false,
    remove:
      body.reason === 'attachment'
        ? () =>
            runMutation((api) =>
              api.context.drop.$post({ json: { thread: getCurrentRoute().thread, selectors: [body.id] } }),
            )
        : undefined,
  }));
}

/** Returns a row for each tool result, largest first, with the pruned ones last. */
export function buildResultRows({ results = [], reads = [] }: Pick<Waybill, 'results' | 'reads'>): HistoryRow[] {
  const readsByMessage = Map.groupBy(reads, ({ message }) => message);
  const rows = results.map(({ message, tool, subject, tokens, pruned }): HistoryRow => {
    const quotes = (readsByMessage.get(message) ?? []).map(({ path, lines, source_digest }) => ({
      path,
      lines: `lines ${lines.map((range) => range.join('-')).join(',')}`,
      digest: formatShortDigest(source_digest),
    }));
    const file = quotes.length === 1 && tool === 'read' ? quotes[0] : undefined;
    return {
      id: `#${message}`,
      label: file?.path ?? (subject || tool),
      isPath: file !== undefined,
      note: [tool, file?.lines, pruned && 'pruned'].filter(Boolean).join(' · '),
      details: quotes.map(({ path, lines, digest }) => `${path} ${lines} ${digest}`),
      tokens,
      isPruned: pruned,
      remove: pruned ? undefined : () => runSlashCommand(`/remove ${message}`),
    };
  });
  return rows.sort((a, b) => Number(a.isPruned) - Number(b.isPruned) || b.tokens - a.tokens);
}
