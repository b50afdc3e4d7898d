import { isExplicitItem, isUserExcluded, type WaybillItem } from '../../contracts/waybill.ts';
import type { OmissionCode } from '../../contracts/error-codes/context.ts';
import { computeDigest } from '../../util/digest.ts';
import { quoteString, formatTagName } from './render.ts';

const HEADING = 'Selected but not sent:';
const MAX_NAMES_PER_CODE = 20;
const MAX_USER_EXCLUDED_NAMES = 5;
const MAX_NAME_CHARS = 2000;
const MIN_NAME_CHARS = 200;

/**
 * Formats the omission notice for the model: item names grouped by code, and a count of the rest. Names take at most
 * about a tenth of a small `limitTokens`, and explicit items come first. Omission messages are excluded because they
 * contain local details.
 */
export function formatOmissionNotice(items: WaybillItem[], limitTokens: number | null): string {
  const omittedItems = items.filter(({ omission }) => omission);
  if (omittedItems.length === 0) return '';
  const getPriority = (item: WaybillItem): number => (isUserExcluded(item.omission) ? 2 : isExplicitItem(item) ? 0 : 1);
  let remainingChars = Math.min(MAX_NAME_CHARS, Math.max(MIN_NAME_CHARS, (limitTokens ?? Infinity) * 0.4));

  const groups = new Map<OmissionCode, { names: string[]; more: number }>();
  for (const item of omittedItems.sort((a, b) => getPriority(a) - getPriority(b))) {
    const { code } = item.omission!;
    const group = groups.get(code) ?? { names: [], more: 0 };
    groups.set(code, group);
    const isUnderNameLimit =
      group.names.length < (isUserExcluded(item.omission) ? MAX_USER_EXCLUDED_NAMES : MAX_NAMES_PER_CODE);
    // The first item of each code is always named, so that many omissions of one code do not hide another code.
    if (
      isUnderNameLimit &&
      (item.id.length <= remainingChars || (group.names.length === 0 && item.id.length <= MIN_NAME_CHARS))
    ) {
      const name = item.kind === 'note' ? 'a note' : quoteString(item.id);
      group.names.push(name);
      remainingChars -= name.length;
    } else group.more++;
  }

  const lines = [...groups].map(
    ([code, { names, more }]) => `${code}: ${[...names, ...(more ? [`${more} more`] : [])].join(', ')}`,
  );
  const text = `${HEADING}\n${lines.join('\n')}`;
  const tag = formatTagName('omitted', computeDigest(text));
  return `<${tag}>\n${text}\n</${tag}>\n`;
}

/** Formats a count-only notice, for a budget too small for names. It contains no user content, so it needs no frame. */
export function formatOmissionCounts(items: WaybillItem[]): string {
  const counts = new Map<OmissionCode, number>();
  for (const { omission } of items) if (omission) counts.set(omission.code, (counts.get(omission.code) ?? 0) + 1);
  return `${HEADING} ${[...counts].map(([code, count]) => `${count} ${code}`).join(', ')}\n`;
}
