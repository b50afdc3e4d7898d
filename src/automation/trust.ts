// The parts of a project's automations that take effect only after `waybill trust`.
import { type Definition, listDefinitions } from '../config/definitions.ts';
import type { Evaluation, Schedule, Workflow } from '../contracts/automation.ts';
import { createRefusalError } from '../contracts/errors.ts';
import { isModeAboveAsk, type Mode } from '../contracts/mode.ts';
import type { AgentSettings } from '../contracts/settings.ts';
import type { TrustRequest } from '../contracts/trust.ts';
import { TRUST_REMEDY } from '../runs/project-commands.ts';
import { computeDigest } from '../util/digest.ts';
import { EVALUATIONS, SCHEDULES, WORKFLOWS } from './definitions.ts';
import type { AutomationHost } from './host.ts';

type WithId<T> = T & { id: string };

export async function loadAutomationTrustRequests(
  origin: string,
  verifyCommand: string | undefined,
  agents: AgentSettings[],
): Promise<TrustRequest[]> {
  const getValidValues = <T>(definitions: Definition<T>[]): WithId<T>[] =>
    definitions.flatMap((definition) => ('value' in definition ? [definition.value] : []));
  return [
    ...getValidValues(await listDefinitions(origin, WORKFLOWS)).flatMap((workflow) =>
      getWorkflowTrustRequests(workflow, verifyCommand, agents),
    ),
    ...getValidValues(await listDefinitions(origin, EVALUATIONS)).flatMap((evaluation) =>
      getEvaluationTrustRequests(evaluation, agents),
    ),
    ...getValidValues(await listDefinitions(origin, SCHEDULES)).flatMap((schedule) =>
      getScheduleTrustRequests(schedule, agents),
    ),
  ];
}

export function getWorkflowTrustRequests(
  workflow: WithId<Workflow>,
  verifyCommand: string | undefined,
  agents: AgentSettings[],
): TrustRequest[] {
  const details = workflow.steps.flatMap((step) => {
    if (step.type === 'approval') return [];
    if (step.type === 'agent') return describeElevatedMode(step.mode).map((mode) => `step ${step.id} in ${mode}`);
    const command = step.command ?? verifyCommand;
    return command ? [`step ${step.id} runs${step.mode === 'auto' ? ' without asking' : ''}: ${command}`] : [];
  });
  const names = workflow.steps.map((step) => (step.type === 'agent' ? step.agent : undefined));
  return createTrustRequests(`workflow ${workflow.id}`, details, [workflow, filterAgentsByName(agents, names)]);
}

export function getEvaluationTrustRequests(evaluation: WithId<Evaluation>, agents: AgentSettings[]): TrustRequest[] {
  const commands = evaluation.cases.flatMap(({ id, command }) => (command ? [`case ${id} runs: ${command.run}`] : []));
  const details = [...describeElevatedMode(evaluation.mode), ...commands];
  return createTrustRequests(`evaluation ${evaluation.id}`, details, [
    evaluation,
    filterAgentsByName(agents, evaluation.agents),
  ]);
}

export function getScheduleTrustRequests({ id, start }: WithId<Schedule>, agents: AgentSettings[]): TrustRequest[] {
  if (start.type !== 'agent') return [];
  return createTrustRequests(`schedule ${id}`, describeElevatedMode(start.mode), [
    start,
    filterAgentsByName(agents, [start.name]),
  ]);
}

export function assertTrusted(host: AutomationHost, trustRequests: TrustRequest[]): void {
  const trustRequest = trustRequests.find((candidate) => !host.isTrusted(candidate));
  if (!trustRequest) return;
  throw createRefusalError(
    'untrusted',
    `The ${trustRequest.what} requires a setting that is not trusted (${trustRequest.detail}).`,
    TRUST_REMEDY,
  );
}

function describeElevatedMode(mode: Mode | undefined): string[] {
  return isModeAboveAsk(mode) ? [`mode ${mode}`] : [];
}

function filterAgentsByName(agents: AgentSettings[], names: (string | undefined)[]): AgentSettings[] {
  return agents.filter(({ id }) => names.includes(id));
}

/**
 * Creates one trust request per detail, bound to the digest of `subject`, because a mode's safety depends on all the
 * prompts and agents that use it.
 */
function createTrustRequests(what: string, details: string[], subject: unknown): TrustRequest[] {
  const binding = computeDigest(JSON.stringify(subject));
  return details.map((detail) => ({ what, detail, binding }));
}
