import { loadAgent } from '../../config/agents.ts';
import type { EvaluationCase, AutomationPlan, AutomationStep } from '../../contracts/automation.ts';
import { createUsageError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { computeDigest } from '../../util/digest.ts';
import { getEvaluationTrustRequests } from '../trust.ts';
import { EVALUATIONS, requireDefinition } from '../definitions.ts';
import type { AutomationHost } from '../host.ts';
import { StepAgentResolver, type PlanResult, UNCONDITIONAL_STEP_DEFAULTS } from '../planning.ts';
import { requiresModel } from './validate.ts';

const MAX_PARALLEL_TRIALS = 4;

export interface EvaluationOptions {
  /** Overrides the agents in the definition. */
  agents?: string[];
  models?: string[];
  /** Skips every check that needs a model. */
  waybillOnly?: boolean;
}

/** Plans one step for each trial of each case, for every combination of agent and model. */
export async function planEvaluation(
  host: AutomationHost,
  id: string,
  options: EvaluationOptions,
): Promise<PlanResult> {
  const { value: evaluation, text } = await requireDefinition(host.project.root, EVALUATIONS, id);
  const cases = options.waybillOnly ? selectWaybillCases(id, evaluation.cases) : evaluation.cases;
  const [agents, models] = [
    uniqueOrDefault(options.agents ?? evaluation.agents),
    uniqueOrDefault(options.models ?? evaluation.models),
  ];
  const countTrials = (testCase: EvaluationCase): number => (requiresModel(testCase) ? evaluation.repeat : 1);
  const trialCount = agents.length * models.length * cases.reduce((sum, testCase) => sum + countTrials(testCase), 0);
  if (trialCount > LIMITS.evaluationTrials) {
    const message = `The evaluation ${id} has ${trialCount} trials, over the limit of ${LIMITS.evaluationTrials}.`;
    throw createUsageError(
      'too_many_trials',
      message,
      'Compare fewer agents or models, lower repeat, or split its cases.',
    );
  }

  const resolver = new StepAgentResolver(host);
  const steps: AutomationStep[] = [];
  for (const [agent, model] of agents.flatMap((name) => models.map((modelName) => [name, modelName] as const))) {
    const subject = [agent, model].filter(Boolean).join(' with ') || 'default';
    const agentSettings = agent === undefined ? null : await loadAgent(host.project.root, agent);
    // The mode is not overridden if the agent sets one, so that the agent's trust check applies.
    const mode = evaluation.mode ?? (agentSettings?.mode ? undefined : 'read');
    for (const [index, testCase] of cases.entries()) {
      // A waybill-only check must not depend on which runners are installed on the machine.
      const resolved = requiresModel(testCase)
        ? await resolver.resolve({ agent, model, mode })
        : { settings: { agent: agent ?? 'builtin', model }, edits: false };
      const trial = {
        ...UNCONDITIONAL_STEP_DEFAULTS,
        ...resolved,
        edits: resolved.edits || testCase.command !== undefined,
      };
      for (let count = 0; count < countTrials(testCase); count++)
        steps.push({ ...trial, type: 'trial', id: String(steps.length + 1), case: index, subject });
    }
  }

  const loadedAgents = await Promise.all(
    evaluation.agents.toSorted().map((name) => loadAgent(host.project.root, name)),
  );
  const distinctAgents = [...new Map(loadedAgents.flatMap((agent) => (agent ? [[agent.id, agent]] : []))).values()];
  const plan: AutomationPlan = {
    kind: 'evaluation',
    name: id,
    digest: computeDigest(JSON.stringify([text, distinctAgents, resolver.getAgents()])),
    steps,
    inputs: {},
    cases,
    parallel: MAX_PARALLEL_TRIALS,
    worktree: false,
    claims: cases.some(requiresModel) ? getEvaluationTrustRequests(evaluation, distinctAgents) : [],
  };
  return { plan, blocker: resolver.blocker };
}

function uniqueOrDefault(names: string[]): (string | undefined)[] {
  return names.length > 0 ? [...new Set(names)] : [undefined];
}

function selectWaybillCases(id: string, cases: EvaluationCase[]): EvaluationCase[] {
  const selected = cases
    .filter((testCase) => testCase.waybill)
    .map((testCase) => ({ ...testCase, reply: undefined, command: undefined }));
  if (selected.length === 0) throw createUsageError('no_waybill_checks', `The evaluation ${id} has no waybill check.`);
  return selected;
}
