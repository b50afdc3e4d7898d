import type { AutomationPlan, Schedule, AutomationStep, Workflow, WorkflowStep } from '../../contracts/automation.ts';
import { createUsageError } from '../../contracts/errors.ts';
import { computeDigest } from '../../util/digest.ts';
import { getScheduleTrustRequests, getWorkflowTrustRequests } from '../trust.ts';
import { type LoadedDefinition, requireDefinition, WORKFLOWS } from '../definitions.ts';
import type { AutomationHost } from '../host.ts';
import { StepAgentResolver, type PlanResult, UNCONDITIONAL_STEP_DEFAULTS } from '../planning.ts';

export async function planWorkflow(
  host: AutomationHost,
  id: string,
  providedInputs: Record<string, string>,
): Promise<PlanResult> {
  const { value: workflow, text } = await requireDefinition(host.project.root, WORKFLOWS, id);
  const inputs = resolveInputs(workflow, providedInputs);
  const verifyCommand = await host.loadVerifyCommand();
  const resolver = new StepAgentResolver(host);
  const steps: AutomationStep[] = [];
  for (const step of workflow.steps) steps.push(await planStep(step, resolver, verifyCommand));

  const agents = resolver.getAgents();
  const claims = getWorkflowTrustRequests(workflow, verifyCommand, agents);
  const plan: AutomationPlan = {
    kind: 'workflow',
    name: id,
    digest: computeDigest(JSON.stringify([text, agents, claims])),
    steps,
    inputs,
    cases: [],
    parallel: workflow.parallel,
    worktree: steps.some((step) => step.edits),
    claims,
  };
  return { plan, blocker: resolver.blocker };
}

/** Plans a scheduled agent as a single-step workflow, named after its schedule. */
export async function planScheduledAgent(
  host: AutomationHost,
  schedule: LoadedDefinition<Schedule>['value'],
  { name, prompt, mode }: Extract<Schedule['start'], { type: 'agent' }>,
): Promise<PlanResult> {
  const resolver = new StepAgentResolver(host);
  const resolved = await resolver.resolve({ agent: name, mode });
  const agents = resolver.getAgents();
  const plan: AutomationPlan = {
    kind: 'agent',
    name: schedule.id,
    digest: computeDigest(JSON.stringify(agents)),
    steps: [{ ...UNCONDITIONAL_STEP_DEFAULTS, ...resolved, type: 'agent', id: name, prompt }],
    inputs: {},
    cases: [],
    parallel: 1,
    worktree: resolved.edits,
    claims: getScheduleTrustRequests(schedule, agents),
  };
  return { plan, blocker: resolver.blocker };
}

async function planStep(
  step: WorkflowStep,
  resolver: StepAgentResolver,
  verifyCommand: string | undefined,
): Promise<AutomationStep> {
  if (step.type === 'approval') return { ...step, retries: 0, edits: false };
  if (step.type === 'agent') {
    const { agent, model, mode, tier, ...rest } = step;
    return { ...rest, ...(await resolver.resolve({ agent, model, mode, tier })) };
  }
  const { mode, command = verifyCommand, ...rest } = step;
  if (command) return { ...rest, command, asks: mode !== 'auto', edits: true };
  throw createUsageError(
    'no_verify_command',
    `The step ${step.id} has no command, and the project has no verify command.`,
    'Give the step a command, or set verify in .waybill/project.toml.',
  );
}

function resolveInputs({ inputs }: Workflow, providedInputs: Record<string, string>): Record<string, string> {
  const names = Object.keys(inputs);
  const unknown = Object.keys(providedInputs).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw createUsageError(
      'unknown_input',
      `There is no input named "${unknown}".`,
      `It takes: ${names.join(', ') || 'none'}.`,
    );
  return Object.fromEntries(
    Object.entries(inputs).map(([name, input]) => {
      const value = Object.hasOwn(providedInputs, name) ? providedInputs[name] : input.default;
      // An unset variable in a script gives an empty value, which would start a paid run with no task.
      if (value !== undefined && (value.trim() !== '' || input.default !== undefined)) return [name, value];
      const remedy = `Pass --input ${name}=TEXT, or in a schedule set start.inputs.${name}.`;
      throw createUsageError(
        'missing_input',
        `The input ${name} is required. ${input.description ?? ''}`.trim(),
        remedy,
      );
    }),
  );
}
