import type { RelayReceipt, RelaySendPreview, ThreadPage } from '../../contracts/relay.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import { formatShortDigest } from '../../contracts/text/labels.ts';
import { indentLines } from './table.ts';

export function formatThreadPage({ messages }: ThreadPage): string[] {
  if (messages.length === 0) return ['The conversation is empty.'];
  return messages.flatMap(({ id, role, text, source }) => [
    `${id}. ${role}${source ? `, ${formatRelaySource(source)}` : ''}`,
    ...indentLines(text.split('\n')),
  ]);
}

export function formatRelaySource({ thread, title }: { thread: string | null; title: string }): string {
  return escapeSingleLine(`relayed from ${thread ? `thread ${thread} (${title})` : title}`);
}

export function formatSendPreview(preview: RelaySendPreview): string[] {
  const { thread, target_revision, mode, content_digest, attachments, run } = preview;
  return [
    `Preview: nothing was sent. Text ${formatShortDigest(content_digest)} would ${run ? `steer run ${run} of` : 'go to'} thread ${thread}, at revision ${target_revision}, in mode ${mode}.`,
    ...attachments.map(({ id, digest }) =>
      digest
        ? `Attached: ${escapeSingleLine(id)} ${formatShortDigest(digest)}`
        : `Mentioned, but omitted: ${escapeSingleLine(id)}`,
    ),
    ...[...preview.blockers, ...(preview.notice ? [preview.notice] : [])].map(({ message, remedy = '' }) =>
      `${message} ${remedy}`.trim(),
    ),
    `To send it${preview.needs_approval ? ", with the user's approval" : ''}, replace --dry-run with: --expected-revision ${target_revision} --idempotency-key KEY --expires-at ${preview.expires_at}`,
  ];
}

export function formatReceipt({ id, thread, run, status, target_revision, content_digest }: RelayReceipt): string {
  return `Receipt ${id}: text ${formatShortDigest(content_digest)} went to thread ${thread} at revision ${target_revision}. Run ${run} is ${status}.`;
}
