import type { PromptDraft } from '../../contracts/admission.ts';
import type { AutomationStepByType } from '../../contracts/automation.ts';
import { createOperationError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import type { Attachment } from '../../contracts/selection.ts';
import { formatExitStatus } from '../../runs/project-commands.ts';
import { attachVerifyFailure, markWorkspaceVerified } from '../../runs/verification-state.ts';
import { requireStepApproval, runStepCommand } from '../step-approval.ts';
import { runAttempt, finishAttempt, createRunError } from '../attempt.ts';
import type { AutomationJob } from '../job.ts';
import { assertRunVerified, recordVerifiedTree } from '../verification.ts';
import { getWorkspaceRedactor } from '../../secrets/redactor.ts';
import { formatStepOutput } from './step-output.ts';
import { renderTemplate, findPlaceholders } from './template.ts';

/** Runs an agent step. A retry continues in the step's thread, so the agent has its earlier work in context. */
export async function runAgentStep(job: AutomationJob, step: AutomationStepByType<'agent'>): Promise<void> {
  const { store } = job;
  // A process may have stopped after recording the run's end but before recording the step's.
  const { open, run: lastRunId } = job.getStep(step.id);
  const lastRun = open ? undefined : store.runs.get(lastRunId ?? '');
  if (lastRun?.status === 'completed') return acceptCompletedRun(job, lastRun);
  for (;;) {
    const run = await runAttempt(job, step.id, step.id, async () =>
      attachVerifyFailure(
        store,
        await buildStepDraft(job, step),
        store.runs.get(job.getStep(step.id).failed_run ?? ''),
      ),
    );
    if (finishAttempt(job, step.id, run, step.retries)) continue;
    if (run.status === 'completed') return acceptCompletedRun(job, run);
    throw createRunError(run);
  }
}

async function acceptCompletedRun(job: AutomationJob, run: Run): Promise<void> {
  assertRunVerified(run);
  if (run.evidence.verify?.status === 'passed') await recordVerifiedTree(job);
}

/** Runs an approval step. The preview contains untruncated outputs, because they are what the user approves. */
export function runApprovalStep(job: AutomationJob, step: AutomationStepByType<'approval'>): Promise<void> {
  const { name, inputs } = job.plan;
  const preview = renderTemplate(step.prompt, (placeholder) =>
    placeholder.group === 'inputs' ? inputs[placeholder.name]! : job.getOutput(placeholder.name),
  );
  return requireStepApproval(job, step.id, { kind: 'workflow', title: `${name}: ${step.id}`, preview });
}

export async function runVerifyStep(
  job: AutomationJob,
  { id, command, asks, retries }: AutomationStepByType<'verify'>,
): Promise<void> {
  for (;;) {
    const { exit_code, output } = await runStepCommand(job, id, { thread: job.run.thread, command, asks });
    job.setOutput(id, output);
    if (exit_code === 0) {
      if (command === (await job.host.loadVerifyCommand()))
        job.write(() => markWorkspaceVerified(job.store, job.run.thread));
      return recordVerifiedTree(job);
    }
    job.setStep(id, { failures: job.getStep(id).failures + 1 });
    if (job.getStep(id).failures > retries)
      throw createOperationError('verify_failed', `The command ${formatExitStatus(exit_code)}: ${command}`);
  }
}

/**
 * Builds the step's draft. Earlier steps' outputs are attachments: framed as data, counted in the budget, and listed on
 * the waybill.
 */
async function buildStepDraft(
  job: AutomationJob,
  { id, prompt: template, settings }: AutomationStepByType<'agent'>,
): Promise<PromptDraft> {
  const { thread } = job.getStep(id);
  const draft = { thread: job.store.threads.get(thread ?? '')?.id, settings };
  if (job.plan.kind !== 'workflow') return { ...draft, prompt: template };

  const attachments: Attachment[] = [];
  const sources = findPlaceholders(template).flatMap(({ group, name }) => (group === 'steps' ? [name] : []));
  for (const source of new Set(sources)) {
    const redactor = getWorkspaceRedactor((await job.host.loadCommandContext(job.run.thread)).scope);
    const stepOutput = await formatStepOutput(source, job.getStep(source), job.getOutput(source), redactor);
    attachments.push({ name: getOutputFileName(source), bytes: Buffer.from(stepOutput.text) });
    if (stepOutput.truncated) job.addWarnings(id, [`It got only the start and end of the output of ${source}.`]);
  }

  const prompt = renderTemplate(template, ({ group, name }) =>
    group === 'inputs' ? job.plan.inputs[name]! : `the attached ${getOutputFileName(name)}`,
  );
  // External agents interpret a message that starts with a slash as one of their commands.
  const gainedLeadingSlash = prompt.trimStart().startsWith('/') && !template.trimStart().startsWith('/');
  return {
    ...draft,
    prompt: gainedLeadingSlash ? `Task: ${prompt}` : prompt,
    authored: renderTemplate(template, () => ' '),
    attachments,
  };
}

function getOutputFileName(step: string): string {
  return `step-${step}.txt`;
}
