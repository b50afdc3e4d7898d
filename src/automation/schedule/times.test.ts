import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getNextTimes, findDueTimes } from './times.ts';

const HOUR_MS = 3_600_000;
/** Daylight saving transitions. Santiago's are at midnight, and Lord Howe shifts by half an hour. */
const DST_TRANSITIONS = [
  ['America/New_York', '2027-03-14T07:00Z'],
  ['America/New_York', '2027-11-07T06:00Z'],
  ['Europe/London', '2027-10-31T01:00Z'],
  ['America/Santiago', '2027-04-04T03:00Z'],
  ['America/Santiago', '2027-09-05T04:00Z'],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
] as const;

test('a daily schedule fires once per local day around a DST transition, for any start time', async () => {
  const scenarioArbitrary = fc.tuple(
    fc.constantFrom(...DST_TRANSITIONS),
    fc.constantFrom(0, 1, 2, 3, 23),
    fc.nat(59),
    fc.integer({ min: -150, max: 150 }),
  );
  await fc.assert(
    fc.property(scenarioArbitrary, ([[timezone, transition], hour, minute, offset]) => {
      const timing = { cron: `${minute} ${hour} * * *`, timezone };
      const times = getNextTimes(timing, Date.parse(transition) - 48 * HOUR_MS, 5);
      const days = times.map((time) => Date.parse(new Date(time).toLocaleDateString('sv', { timeZone: timezone })));
      expect(days.map((day) => (day - days[0]!) / (24 * HOUR_MS))).toEqual([0, 1, 2, 3, 4]);
      const now = Date.parse(transition) + offset * 60_000;
      expect(getNextTimes(timing, now, 1)).toEqual([times.find((time) => time > now)]);
      expect(findDueTimes(timing, times[0]! - 1, now)).toEqual({
        first: times[0],
        last: times.findLast((time) => time <= now),
      });
    }),
  );
});

test.each(DST_TRANSITIONS.slice(0, 2))('an hourly pattern keeps its interval in %s at %s', (timezone, transition) => {
  const from = Date.parse(transition) - 3 * HOUR_MS;
  expect(getNextTimes({ cron: '0 * * * *', timezone }, from, 6)).toEqual(
    [1, 2, 3, 4, 5, 6].map((hours) => from + hours * HOUR_MS),
  );
});
