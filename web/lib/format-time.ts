const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

/** Formats the distance between `timestamp` and `now`: `now`, `5m`, `3h`, `2d`. */
export function formatAge(timestamp: number, now: number = Date.now()): string {
  const distance = Math.abs(now - timestamp);
  const unit = UNITS.find(([, ms]) => distance >= ms);
  return unit ? `${Math.floor(distance / unit[1])}${unit[0]}` : 'now';
}

/** Formats the time until a deadline: `0:09`, `29:59`, `23:59:59`. */
export function formatCountdown(remainingMs: number): string {
  const seconds = Math.max(0, Math.floor(remainingMs / 1000));
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].slice(seconds < 3600 ? 1 : 0);
  return parts.map((part, index) => String(part).padStart(index === 0 ? 1 : 2, '0')).join(':');
}

/** Formats a duration: `0.4s`, `12s`, `3m 5s`. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 10) return `${(ms / 1000).toFixed(1)}s`;
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

const DATE_TIME_OPTIONS = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;
const CURRENT_YEAR_FORMAT = new Intl.DateTimeFormat(undefined, DATE_TIME_OPTIONS);
const OTHER_YEAR_FORMAT = new Intl.DateTimeFormat(undefined, { ...DATE_TIME_OPTIONS, year: 'numeric' });

export function formatTimestamp(timestamp: number): string {
  return (
    new Date(timestamp).getFullYear() === new Date().getFullYear() ? CURRENT_YEAR_FORMAT : OTHER_YEAR_FORMAT
  ).format(timestamp);
}
