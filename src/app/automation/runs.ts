// Workflow and evaluation use cases for every front end. Starting one only records it: `runAutomation` executes it.
import type { EngineOptions } from '../../automation/engine.ts';
import { type EvaluationOptions, planEvaluation } from '../../automation/evaluation/plan.ts';
import {
  createAutomationRun,
  executeAutomationRun,
  reopenAutomationRun,
  assertStartable,
} from '../../automation/lifecycle.ts';
import { planWorkflow } from '../../automation/workflow/plan.ts';
import type { AutomationRun } from '../../contracts/automation.ts';
import { createOperationError, createUsageError } from '../../contracts/errors.ts';
import { waitUntil } from '../../util/wait.ts';
import type { App } from '../app.ts';
import { createAutomationHost } from './host.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { requireThread, type ProjectLocation, getProjectLocation } from '../project/location.ts';

export async function startWorkflow(
  app: App,
  location: ProjectLocation,
  id: string,
  inputs: Record<string, string> = {},
): Promise<AutomationRun> {
  // A step that could start workflows could start its own workflow recursively.
  assertNotInsideRun(app.env, 'Starting a workflow');
  const host = createAutomationHost(app, location);
  return createAutomationRun(host, assertStartable(host, await planWorkflow(host, id, inputs)), {
    schedule: null,
    approvals: 'wait',
  });
}

export async function startEvaluation(
  app: App,
  location: ProjectLocation,
  id: string,
  options: EvaluationOptions & Partial<Pick<AutomationRun, 'approvals'>> = {},
): Promise<AutomationRun> {
  const host = createAutomationHost(app, location);
  const plan = assertStartable(host, await planEvaluation(host, id, options));
  // Waybill-only checks call no model, so a verify command may run them.
  if (plan.cases.some((testCase) => testCase.reply ?? testCase.command))
    assertNotInsideRun(app.env, 'Evaluating a model');
  return createAutomationRun(host, plan, { schedule: null, approvals: options.approvals ?? 'wait' });
}

/** Executes an automation run to its end. While another process owns it, waits for that process instead. */
export async function runAutomation(app: App, run: AutomationRun, options: EngineOptions = {}): Promise<void> {
  const host = createAutomationHost(app, getProjectLocation(app, run.project));
  const driveRun = async (): Promise<boolean> => {
    await executeAutomationRun(host, run.id, options);
    return options.park || app.queue.isClosing || app.store.automations.get(run.id)?.status !== 'running';
  };
  await waitUntil(() => app.queue.isClosing || driveRun(), { source: app.store.events });
}

export function requireAutomationRun(app: App, location: ProjectLocation, id: string): AutomationRun {
  const run = app.store.automations.get(id);
  if (!run) {
    const remedy = 'List them with: waybill workflow list, or: waybill eval list';
    throw createUsageError('unknown_run', `There is no workflow or evaluation run ${id}.`, remedy);
  }
  requireThread(app, location, run.thread);
  return run;
}

/** Prepares an interrupted, failed or cancelled run to resume after its completed steps. */
export function resumeAutomationRun(app: App, location: ProjectLocation, id: string): AutomationRun {
  assertNotInsideRun(app.env, 'Resuming an automation');
  reopenAutomationRun(app.store, requireAutomationRun(app, location, id).id);
  return requireAutomationRun(app, location, id);
}

/** Cancels the run and resolves when it has stopped. Its worktree is kept if it has edits. */
export async function cancelAutomationRun(app: App, location: ProjectLocation, id: string): Promise<void> {
  const run = requireAutomationRun(app, location, id);
  if (run.status !== 'running')
    throw createOperationError('not_active', `${id} has already ended: it is ${run.status}.`);
  app.store.automations.requestCancel(run);
  await runAutomation(app, run);
}

/** Requests cancellation and returns immediately. The process that owns the run stops it. */
export function requestAutomationCancel(app: App, run: AutomationRun): void {
  app.store.automations.requestCancel(run);
}
