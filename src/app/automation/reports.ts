// Use cases on stored automation runs. They are separate from automations.ts so that they do not load the engine.
import { listAutomationApprovals, buildAutomationReport, buildAutomationSummary } from '../../automation/report.ts';
import type { AutomationKind, AutomationReport, AutomationRun, AutomationSummary } from '../../contracts/automation.ts';
import type { Approval } from '../../contracts/records.ts';
import type { App } from '../app.ts';

export function listAutomationSummaries(
  { store }: App,
  projectId: string,
  limit: number,
  kind?: AutomationKind,
): AutomationSummary[] {
  return store.automations.list(projectId, limit, kind).map((run) => buildAutomationSummary(store, run));
}

/** Returns the current state of `run`, or `run` itself if it has been deleted. */
export function reloadAutomationRun(app: App, run: AutomationRun): AutomationRun {
  return app.store.automations.get(run.id) ?? run;
}

export function getAutomationSummary(app: App, run: AutomationRun): AutomationSummary {
  return buildAutomationSummary(app.store, run);
}

export function getAutomationReport(app: App, run: AutomationRun): AutomationReport {
  return buildAutomationReport(app.store, run);
}

/** Returns null if the step has no output. */
export function readStepOutput(app: App, run: AutomationRun, step: AutomationReport['steps'][number]): string | null {
  return step.output ? app.store.bodies.getText(run.thread, step.output) : null;
}

export function getAutomationApprovals(app: App, run: AutomationRun): Approval[] {
  return listAutomationApprovals(app.store, run);
}
