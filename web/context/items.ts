import { formatBytes, formatCount } from '../../src/contracts/text/format.ts';
import {
  HOME_PREFIX,
  isUserExcluded,
  type Waybill,
  type WaybillItem,
  SKILL_LIST_ID,
  UPLOAD_PREFIX,
} from '../../src/contracts/waybill.ts';
import type { Tone } from '../lib/class-names.ts';

/** The groups that items are classified into by selection reason, each with its colour in the budget bar. */
export const ITEM_GROUPS = {
  rule: { title: 'Rules', colour: 'var(--color-rule)' },
  noted: { title: 'Notes and skills', colour: 'var(--color-noted)' },
  pinned: { title: 'Pinned', colour: 'var(--color-pinned)' },
  attached: { title: 'Attached', colour: 'var(--color-attached)' },
  tracked: { title: 'Tracked', colour: 'var(--color-tracked)' },
  map: { title: 'Map', colour: 'var(--color-edge)' },
};
export type ItemGroup = keyof typeof ITEM_GROUPS;

export function getItemGroup({ kind, reasons }: WaybillItem): ItemGroup {
  if (kind === 'rule' || kind === 'map') return kind;
  if (kind === 'note' || kind === 'skill') return 'noted';
  if (reasons.includes('pin')) return 'pinned';
  return reasons.includes('attachment') || reasons.includes('injection') ? 'attached' : 'tracked';
}

export function sumTokensByGroup(items: WaybillItem[]): { group: ItemGroup; tokens: number }[] {
  const sums = new Map(Object.keys(ITEM_GROUPS).map((group) => [group as ItemGroup, 0]));
  for (const item of items)
    if (!item.omission) sums.set(getItemGroup(item), sums.get(getItemGroup(item))! + item.tokens);
  return [...sums].flatMap(([group, tokens]) => (tokens > 0 ? [{ group, tokens }] : []));
}

export function sumCarriedTokens({ carried }: Pick<Waybill, 'carried'>): number {
  return carried.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** Returns the omitted items that the user did not exclude. */
export function getUnexpectedOmissions(items: WaybillItem[]): WaybillItem[] {
  return items.filter(({ omission }) => omission && !isUserExcluded(omission));
}

/** Returns whether the charset of `item` was only detected, or declaring one could make it readable. */
export function isCharsetInDoubt({ encoding }: WaybillItem): boolean {
  return (
    encoding?.confidence === 'detected' ||
    ['ambiguous_legacy', 'undecodable'].includes(encoding?.failure ?? '') ||
    (encoding?.failure === 'control_heavy' && !encoding.bom)
  );
}

export function isCached({ cache, omission }: WaybillItem): boolean {
  return !omission && (cache === 'cached' || cache === 'likely');
}

export function getItemLabel({ id, kind }: Pick<WaybillItem, 'id' | 'kind'>): string {
  if (kind === 'rule' && id.startsWith(HOME_PREFIX)) return `${id.slice(HOME_PREFIX.length)} (personal)`;
  if (kind === 'map') return 'map of the repository';
  if (kind === 'skill') return id === SKILL_LIST_ID ? 'list of skills' : `skill ${id}`;
  return id.startsWith(UPLOAD_PREFIX) ? id.slice(id.indexOf('/', UPLOAD_PREFIX.length) + 1) : id;
}

/** Returns the omission message of `item`, with its id replaced by its display label. */
export function formatOmissionCause(item: WaybillItem): string {
  return item.omission?.message.replaceAll(item.id, () => getItemLabel(item)) ?? '';
}

export function getItemTone({ status, omission }: WaybillItem): Tone {
  if (omission) return isUserExcluded(omission) ? 'plain' : 'warn';
  return status === 'included' ? 'good' : 'cool';
}

/** Describes how an item was decoded: `windows-1251 (detected) · 1.2 KiB · 310 tokens`. */
export function describeSource({ encoding, view, source_bytes, tokens }: WaybillItem): string {
  const charset = encoding?.charset ? `${encoding.charset} (${encoding.confidence}${encoding.bom ? ', BOM' : ''})` : '';
  return [
    view === 'image' ? 'image' : charset,
    source_bytes !== null && formatBytes(source_bytes),
    `${formatCount(tokens)} tokens`,
  ]
    .filter(Boolean)
    .join(' · ');
}
