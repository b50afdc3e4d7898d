import type { StepState } from '../../contracts/automation.ts';
import type { ErrorCode } from '../../contracts/error-codes/index.ts';

/** The failures that the agent under test caused. Any other, such as a provider's outage, says nothing about it. */
const AGENT_FAILURE_CODES: ErrorCode[] = [
  'check_failed',
  'context_overflow',
  'cost_limit',
  'model_refused',
  'over_budget',
  'step_limit',
  'timeout',
  'verify_failed',
];

/** Returns whether a trial failed without a result. It is not scored, and resuming the evaluation repeats it. */
export function isUnscoredTrial({ status, error }: Pick<StepState, 'status' | 'error'>): boolean {
  return status === 'failed' && !AGENT_FAILURE_CODES.includes(error!.code);
}
