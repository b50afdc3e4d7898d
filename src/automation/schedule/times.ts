import { Cron } from 'croner';
import type { DefinitionIssue } from '../../config/definitions.ts';
import type { Schedule } from '../../contracts/automation.ts';
import { getErrorMessage } from '../../contracts/errors.ts';

type Timing = Pick<Schedule, 'cron' | 'timezone'>;

const MINUTE_MS = 60_000;

/**
 * Yields the scheduled times after `after`, in order. As in cron, a fixed time that daylight saving skips fires at the
 * transition, a repeated one fires once, and an hourly pattern keeps its interval.
 */
function* iterateTimes({ cron, timezone }: Timing, after: number): Generator<number, undefined> {
  const pattern = new Cron(cron.trim(), { timezone, mode: '5-part' });
  for (let time = pattern.nextRun(new Date(after)); time; time = pattern.nextRun(time)) yield time.getTime();
}

export function getNextTimes(timing: Timing, after: number, count: number): number[] {
  const times: number[] = [];
  for (const time of iterateTimes(timing, after)) if (times.push(time) === count) break;
  return times;
}

/**
 * Returns the first and last scheduled time in `(after, now]`, or null. The last is searched backwards from `now`, so a
 * long outage does not slow it down.
 */
export function findDueTimes(timing: Timing, after: number, now: number): { first: number; last: number } | null {
  const [first = Infinity] = getNextTimes(timing, after, 1);
  if (first > now) return null;
  for (let spanMs = MINUTE_MS; ; spanMs *= 4) {
    let last: number | undefined;
    for (const time of iterateTimes(timing, Math.max(after, now - spanMs))) {
      if (time > now) break;
      last = time;
    }
    if (last !== undefined) return { first, last };
  }
}

export function validateTiming(timing: Timing): DefinitionIssue | undefined {
  try {
    new Intl.DateTimeFormat('en', { timeZone: timing.timezone }).format();
  } catch {
    return { key: ['timezone'], cause: 'is not a time zone', remedy: 'Use a name such as "Europe/Berlin", or "UTC".' };
  }
  try {
    return getNextTimes(timing, Date.now(), 1).length > 0
      ? undefined
      : { key: ['cron'], cause: 'matches no valid date' };
  } catch (error) {
    return { key: ['cron'], cause: `cannot be read (${getErrorMessage(error).replace(/^CronPattern: |\.$/g, '')})` };
  }
}
