import type { DefinitionIssue } from '../../config/definitions.ts';
import type { Evaluation, EvaluationCase } from '../../contracts/automation.ts';
import { getErrorMessage } from '../../contracts/errors.ts';

/**
 * Checks the constraints that the schema cannot express. A case without checks would always pass, so it is an error.
 */
export function validateEvaluation({ cases }: Evaluation): DefinitionIssue | undefined {
  const ids = new Set<string>();
  for (const [index, testCase] of cases.entries()) {
    const issue = ids.has(testCase.id)
      ? { key: ['id'], cause: `duplicates the id ${testCase.id}` }
      : validateCase(testCase);
    if (issue) return { ...issue, key: ['cases', index, ...issue.key] };
    ids.add(testCase.id);
  }
  return undefined;
}

export function requiresModel({ reply, command }: EvaluationCase): boolean {
  return reply !== undefined || command !== undefined;
}

export function compilePattern(source: string, ignoreCase: boolean): RegExp {
  return new RegExp(source, ignoreCase ? 'im' : 'm');
}

function validateCase(testCase: EvaluationCase): DefinitionIssue | undefined {
  const { reply, command, waybill, prompt } = testCase;
  const lists = [reply?.contains, reply?.lacks, reply?.matches, waybill?.included, waybill?.sent, waybill?.absent];
  if (!command && !waybill?.max_tokens && !lists.some((list) => list?.length))
    return { key: [], cause: 'has no checks', remedy: 'Give it a reply, command or waybill check.' };
  if (requiresModel(testCase) && prompt === undefined)
    return { key: ['prompt'], cause: 'is missing, and a reply or command check needs one' };
  for (const [index, source] of reply?.matches.entries() ?? []) {
    try {
      compilePattern(source, false);
    } catch (error) {
      const cause = `is not a JavaScript regular expression (${getErrorMessage(error).split(': ').at(-1)})`;
      return { key: ['reply', 'matches', index], cause };
    }
  }
  return undefined;
}
