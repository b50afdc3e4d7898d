import { join } from 'node:path';
import type { Problem } from '../../contracts/errors.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { readFileSync } from 'node:fs';
import { SCHEDULES } from '../definitions.ts';

/** Returns the digest of a schedule's file, or of no bytes if it cannot be read. */
export function readScheduleDigest(projectRoot: string, id: string): Digest {
  try {
    return computeDigest(readFileSync(join(projectRoot, '.waybill', SCHEDULES.directory, `${id}.toml`)));
  } catch {
    return computeDigest('');
  }
}

export function createScheduleChangedProblem(id: string): Problem {
  return {
    code: 'schedule_changed',
    message: `The schedule ${id}, or what it starts, has changed since you enabled it.`,
    remedy: `Read it, then run: waybill schedule enable ${id}`,
  };
}
