// Display text shared by the terminal, the workbench and the runners.
import { formatCost, formatCount } from './format.ts';
import type { ToolCall } from '../messages.ts';
import type { ModelInfo } from '../model.ts';
import type { CarriedItem, WaybillItem } from '../waybill.ts';

const MAX_SUBJECT_CHARS = 160;

export function formatShortDigest(digest: string | null): string {
  return digest?.slice('sha256:'.length, 'sha256:'.length + 8) ?? '';
}

export function formatItemView({ view, lines }: WaybillItem): string {
  return view === 'range' && lines.length <= 3 ? `lines ${lines.map(([from, to]) => `${from}-${to}`).join(',')}` : view;
}

export function formatCarriedItem({ id, reason, tokens }: CarriedItem): string {
  return `Still in the conversation: ${id} (${reason.replace('_', ' ')}, ${formatCount(tokens)} tokens)`;
}

export function formatColdCacheWarning(tokens: number, price: ModelInfo['price'] | undefined): string {
  const cost = price ? `about ${formatCost((tokens * price.cacheWrite) / 1e6)}` : 'price unknown';
  return `The cache has gone cold: about ${formatCount(tokens)} tokens will be paid for again (${cost}).`;
}

/** Returns a one-line summary of a tool call's `input`, such as its command or path. */
export function formatToolCallSubject({ input }: ToolCall): string {
  try {
    const { command, pattern, path, name, title } = JSON.parse(input);
    const subject = [command, pattern, path, name ?? title].filter((value) => typeof value === 'string').join(' in ');
    return (subject || (input === '{}' ? '' : input)).slice(0, MAX_SUBJECT_CHARS);
  } catch {
    return input.slice(0, MAX_SUBJECT_CHARS);
  }
}
