import { stringify } from 'smol-toml';
import { runAutomation, startEvaluation, startWorkflow } from '../../src/app/automation/runs.ts';
import { setTrustedDigests, listTrustEntries } from '../../src/app/project/trust.ts';
import { buildAutomationReport } from '../../src/automation/report.ts';
import type { TestApp } from '../support/app.ts';
import type { ScriptedReply } from '../support/model/types.ts';

/** Returns a file map with the TOML definition `name`, such as `workflows/build`. */
export function createDefinitionFile(name: string, value: object) {
  return { [`.waybill/${name}.toml`]: stringify(value) };
}

/** Returns a read-only agent step whose prompt contains `id`. */
export function createReadStep(id: string, overrides: object = {}) {
  return { id, type: 'agent', mode: 'read', prompt: `DO-${id}`, ...overrides };
}

export function createWriteReply(path: string, content: string): ScriptedReply {
  return { calls: [{ name: 'write', input: { path, content } }] };
}

export async function trustAll({ app, location }: TestApp) {
  const entries = await listTrustEntries(app, location);
  setTrustedDigests(
    app,
    location,
    entries.map(({ digest }) => digest),
  );
  return entries;
}

export function getAutomationReport({ app }: TestApp, id: string) {
  const automationReport = buildAutomationReport(app.store, app.store.automations.get(id)!);
  return {
    ...automationReport,
    statuses: Object.fromEntries(automationReport.steps.map((step) => [step.label, step.status])),
  };
}

export async function beginWorkflow(testApp: TestApp, inputs = {}, name = 'w') {
  const run = await startWorkflow(testApp.app, testApp.location, name, inputs);
  return { ...run, done: runAutomation(testApp.app, run).then(() => getAutomationReport(testApp, run.id)) };
}

export async function runWorkflow(testApp: TestApp, inputs = {}, name = 'w') {
  return (await beginWorkflow(testApp, inputs, name)).done;
}

export async function runEvaluation(testApp: TestApp, options: Parameters<typeof startEvaluation>[3] = {}) {
  const run = await startEvaluation(testApp.app, testApp.location, 'e', { approvals: 'deny', ...options });
  await runAutomation(testApp.app, run);
  return getAutomationReport(testApp, run.id);
}

/** Returns the step ID of each model request, in order of arrival. */
export function getRequestedStepIds({ model }: TestApp) {
  return model.requests.map((request) => /DO-([\w-]+)/.exec(request.text)?.[1]);
}

export function listLinkedWorktrees({ repo }: TestApp) {
  return repo.git('worktree', 'list').trim().split('\n').slice(1);
}
