import { createRefusalError } from '../contracts/errors.ts';
import type { Env } from '../contracts/settings.ts';

/**
 * The environment variable that is set for every process that a run starts. Its value is the id of the run's thread.
 */
export const THREAD_ENV_VAR = 'WAYBILL_THREAD';

/** Throws inside a run, so that an agent cannot perform an `action` that is reserved for the user. */
export function assertNotInsideRun(env: Env, action: string): void {
  if (!env[THREAD_ENV_VAR]) return;
  throw createRefusalError(
    'inside_run',
    `${action} is the user's decision, so it is refused inside a run.`,
    'Do it from your own terminal.',
  );
}
