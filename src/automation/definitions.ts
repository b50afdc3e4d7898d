import { type Definition, type DefinitionKind, listDefinitions, loadDefinition } from '../config/definitions.ts';
import { findClosestMatch } from '../util/closest-match.ts';
import type { Evaluation, Schedule, Workflow } from '../contracts/automation.ts';
import { createUsageError } from '../contracts/errors.ts';
import { validateEvaluation } from './evaluation/validate.ts';
import { validateTiming } from './schedule/times.ts';
import { validateWorkflow } from './workflow/validate.ts';

export type LoadedDefinition<T> = Extract<Definition<T>, { value: unknown }>;

export const WORKFLOWS: DefinitionKind<Workflow> = {
  directory: 'workflows',
  loadSchema: async () => (await import('../contracts/schemas/workflow.ts')).workflowSchema,
  validate: validateWorkflow,
};

export const SCHEDULES: DefinitionKind<Schedule> = {
  directory: 'schedules',
  loadSchema: async () => (await import('../contracts/schemas/schedule.ts')).scheduleSchema,
  validate: validateTiming,
};

export const EVALUATIONS: DefinitionKind<Evaluation> = {
  directory: 'evaluations',
  loadSchema: async () => (await import('../contracts/schemas/evaluation.ts')).evaluationSchema,
  validate: validateEvaluation,
};

export async function requireDefinition<T>(
  origin: string,
  kind: DefinitionKind<T>,
  id: string,
): Promise<LoadedDefinition<T>> {
  const definition = await loadDefinition(origin, kind, id);
  if (definition) return definition;
  const noun = kind.directory.slice(0, -1) as 'agent' | 'workflow' | 'schedule' | 'evaluation';
  const knownIds = (await listDefinitions(origin, kind)).map((other) => other.id);
  const closestId = findClosestMatch(id, knownIds) ?? knownIds.find((name) => id.endsWith(`${name}.toml`));
  const fallbackRemedy =
    knownIds.length > 0 ? `Choose from: ${knownIds.join(', ')}.` : `Create .waybill/${kind.directory}/${id}.toml.`;
  throw createUsageError(
    `unknown_${noun}`,
    `There is no ${noun} named "${id}".`,
    closestId ? `Did you mean "${closestId}"?` : fallbackRemedy,
  );
}
