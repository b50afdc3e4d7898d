import type { DefinitionIssue } from '../../config/definitions.ts';
import { findClosestMatch } from '../../util/closest-match.ts';
import type { Workflow, WorkflowStep } from '../../contracts/automation.ts';
import { findPlaceholders } from './template.ts';

type DependencyGraph = Map<string, string[]>;

/** Checks the constraints that the schema cannot express: references resolve, and the dependencies have no cycle. */
export function validateWorkflow({ steps, inputs }: Workflow): DefinitionIssue | undefined {
  const needs: DependencyGraph = new Map();
  for (const [index, step] of steps.entries()) {
    if (needs.has(step.id)) return { key: ['steps', index, 'id'], cause: `duplicates the id ${step.id}` };
    needs.set(step.id, step.needs);
  }
  for (const [index, step] of steps.entries()) {
    const issue = validateDependencies(step, needs) ?? validateReferences(step, needs, Object.keys(inputs));
    if (issue) return { ...issue, key: ['steps', index, ...issue.key] };
  }
  const used = steps.flatMap((step) => (step.type === 'verify' ? [] : findPlaceholders(step.prompt)));
  const unused = Object.keys(inputs).find(
    (input) => !used.some((placeholder) => placeholder.group === 'inputs' && placeholder.name === input),
  );
  if (unused === undefined) return undefined;
  return { key: ['inputs', unused], cause: 'is never used', remedy: `Write {{inputs.${unused}}} in a prompt.` };
}

function validateDependencies(
  { id, needs: dependencies, when }: WorkflowStep,
  needs: DependencyGraph,
): DefinitionIssue | undefined {
  const unknown = dependencies.find((dependency) => !needs.has(dependency));
  if (unknown !== undefined) return createUnknownNameIssue('needs', 'step', unknown, [...needs.keys()]);
  if (when === 'failure' && dependencies.length === 0)
    return { key: ['when'], cause: 'is "failure", but the step has no dependencies', remedy: 'Add needs = ["STEP"].' };
  const dependents = findTransitiveDependencies(id, needs);
  if (!dependents.has(id)) return undefined;
  const cycle = [id];
  do cycle.unshift(dependents.get(cycle[0]!)!);
  while (cycle[0] !== id);
  return { key: ['needs'], cause: `makes a cycle: ${cycle.join(' needs ')}`, remedy: 'Remove one of those needs.' };
}

function validateReferences(step: WorkflowStep, needs: DependencyGraph, inputs: string[]): DefinitionIssue | undefined {
  const ancestors = findTransitiveDependencies(step.id, needs);
  const validateStepReference = (key: string, name: string): DefinitionIssue | undefined => {
    if (!needs.has(name)) return createUnknownNameIssue(key, 'step', name, [...needs.keys()]);
    if (ancestors.has(name)) return undefined;
    return {
      key: [key],
      cause: `uses the step ${name}, which is not one of its dependencies`,
      remedy: `Add "${name}" to needs.`,
    };
  };
  const issues = Object.keys(step.if_contains).map((name) => validateStepReference('if_contains', name));
  if (step.type === 'verify') {
    const cause = 'contains a placeholder, but a command is run exactly as it was trusted';
    return findPlaceholders(step.command ?? '').length > 0 ? { key: ['command'], cause } : issues.find(Boolean);
  }
  for (const { group, name } of findPlaceholders(step.prompt)) {
    if (group === 'steps') issues.push(validateStepReference('prompt', name));
    else if (group !== 'inputs')
      issues.push({ key: ['prompt'], cause: `contains {{${group}.${name}}}`, remedy: `Write {{${group}s.${name}}}.` });
    else if (!inputs.includes(name)) issues.push(createUnknownNameIssue('prompt', 'input', name, inputs));
  }
  return issues.find(Boolean);
}

/** Returns the transitive dependencies of step `id`, each mapped to a step that directly depends on it. */
function findTransitiveDependencies(id: string, needs: DependencyGraph): Map<string, string> {
  const dependents = new Map<string, string>();
  const queue = [id];
  for (const step of queue) {
    for (const dependency of needs.get(step) ?? []) {
      if (dependents.has(dependency)) continue;
      dependents.set(dependency, step);
      queue.push(dependency);
    }
  }
  return dependents;
}

function createUnknownNameIssue(key: string, noun: string, name: string, knownNames: string[]): DefinitionIssue {
  const closestName = findClosestMatch(name, knownNames) ?? knownNames.find((other) => name.startsWith(`${other}.`));
  const remedy = closestName
    ? `Did you mean "${closestName}"?`
    : `The ${noun}s are: ${knownNames.join(', ') || 'none'}.`;
  return { key: [key], cause: `refers to the ${noun} ${name}, which does not exist`, remedy };
}
