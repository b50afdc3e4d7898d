import { createUsageError } from '../contracts/errors.ts';

/** Returns the member of `choices` that matches `rawValue`, ignoring case. Throws a usage error if there is none. */
export function parseChoice<Choice extends string>(
  label: string,
  rawValue: string,
  choices: readonly Choice[],
): Choice {
  const choice = choices.find((candidate) => candidate === rawValue.toLowerCase());
  if (!choice)
    throw createUsageError(
      'bad_value',
      `"${rawValue}" is not a valid ${label}.`,
      `Choose from: ${choices.join(', ')}.`,
    );
  return choice;
}

/** Parses a positive integer, such as `64000`, `64,000`, `64_000` or `64k`. */
export function parsePositiveInteger(label: string, rawValue: string): number {
  const [, digits, unit] = /^(\d+|\d{1,3}(?:[,_]\d{3})+)([km])?$/i.exec(rawValue) ?? [];
  const value =
    Number(digits?.replaceAll(/[,_]/g, '')) * { '': 1, k: 1e3, m: 1e6 }[(unit?.toLowerCase() ?? '') as '' | 'k' | 'm'];
  if (!Number.isSafeInteger(value) || value < 1)
    throw createUsageError('bad_value', `${label} must be a positive integer, not "${rawValue}".`);
  return value;
}

export function parsePositiveNumber(label: string, rawValue: string): number {
  const value = /^\$?(?:\d+\.?\d*|\.\d+)$/.test(rawValue) ? Number(rawValue.replace('$', '')) : 0;
  if (value <= 0)
    throw createUsageError('bad_value', `${label} must be a positive number, such as 0.5, not "${rawValue}".`);
  return value;
}

export function parseRevision(label: string, rawValue: string): number {
  if (/^\d{1,15}$/.test(rawValue)) return Number(rawValue);
  throw createUsageError('bad_value', `${label} must be a thread's revision, such as 12, not "${rawValue}".`);
}

/**
 * Parses an RFC 3339 timestamp to epoch milliseconds. The offset is required, since without it the result would depend
 * on the local time zone.
 */
export function parseTimestamp(label: string, rawValue: string): number {
  try {
    // Temporal also accepts ISO 8601 forms that RFC 3339 excludes, such as a time without seconds.
    if (/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i.test(rawValue))
      return Temporal.Instant.from(rawValue).epochMilliseconds;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw createUsageError(
    'bad_value',
    `${label} must be an RFC 3339 timestamp with a time zone, such as 2027-01-31T18:00:00Z, not "${rawValue}".`,
  );
}
