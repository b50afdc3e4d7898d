import type { Usage } from '../model.ts';

/** Formats `count` in compact form: `950`, `12.3k`, `1.2M`. */
export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  if (count < 999_950) return `${formatOneDecimal(count / 1000)}k`;
  return `${formatOneDecimal(count / 1_000_000)}M`;
}

/**
 * Formats `count` as `12,345`. Avoids `toLocaleString`, whose first call loads locale data and takes a sixth of a warm
 * command's run time.
 */
export function formatExactCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Formats a provider-reported `count`, which is null if the provider did not report it. */
export function formatReportedCount(count: number | null): string {
  return count === null ? 'unknown' : formatCount(count);
}

/** Formats `bytes` with a binary unit: `950 B`, `12.3 KiB`, `2 MiB`. */
export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${formatOneDecimal(bytes / 1024 ** power)} ${units[power]}`;
}

export function formatCost(usd: number | null): string {
  if (usd === null) return 'unknown';
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** Formats `cost_usd`, marked as a lower bound if a request was `incomplete`. */
export function formatUsageCost({ cost_usd, incomplete }: Pick<Usage, 'cost_usd' | 'incomplete'>): string {
  return `${incomplete && cost_usd !== null ? 'at least ' : ''}${formatCost(cost_usd)}`;
}

/** Formats `count` with the matching noun form: `1 file`, `2 files`. */
export function formatPlural(count: number, noun: string, pluralNoun: string = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : pluralNoun}`;
}

function formatOneDecimal(value: number): string {
  return String(Math.round(value * 10) / 10);
}
