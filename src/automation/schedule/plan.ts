import type { Schedule } from '../../contracts/automation.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import type { LoadedDefinition } from '../definitions.ts';
import { planEvaluation } from '../evaluation/plan.ts';
import type { AutomationHost } from '../host.ts';
import type { PlanResult } from '../planning.ts';
import { planScheduledAgent, planWorkflow } from '../workflow/plan.ts';

/**
 * Plans what a schedule would start now. Enabling is bound to `digest`, which covers the schedule's text and that plan.
 */
export async function planSchedule(
  host: AutomationHost,
  { value, text }: LoadedDefinition<Schedule>,
): Promise<PlanResult & { digest: Digest }> {
  const planned = await planScheduleTarget(host, value);
  return { ...planned, digest: computeDigest(`${text} ${planned.plan.digest}`) };
}

function planScheduleTarget(host: AutomationHost, schedule: LoadedDefinition<Schedule>['value']): Promise<PlanResult> {
  const { start } = schedule;
  if (start.type === 'workflow') return planWorkflow(host, start.name, start.inputs);
  return start.type === 'evaluation' ? planEvaluation(host, start.name, {}) : planScheduledAgent(host, schedule, start);
}
