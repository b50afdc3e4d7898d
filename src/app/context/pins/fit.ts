import { composeContext } from '../../../context/compose/compose.ts';
import type { FitResult } from '../../../context/compose/fit.ts';
import type { ComposeInput } from '../../../context/compose/input.ts';
import type { PromptDraft } from '../../../contracts/admission.ts';
import { formatExactCount, formatPlural } from '../../../contracts/text/format.ts';
import type { ComposedContext } from '../../../contracts/waybill.ts';
import type { App } from '../../app.ts';
import { mergeChoices } from '../selection.ts';

const MAX_LISTED_CHANGES = 200;

export interface FitReport extends FitResult {
  lines: string[];
}

/** Composes `input`, after fitting it if `draft` requests that. An empty draft is ranked by the thread's last prompt. */
export async function composeDraftContext(
  app: App,
  { fit, prompt, thread }: PromptDraft,
  input: ComposeInput,
): Promise<ComposedContext & { fit: FitReport | null }> {
  if (!fit) return { ...(await composeContext(input)), fit: null };
  const lastRun = thread ? app.store.runs.findLatest(thread, ({ kind }) => kind === 'prompt') : undefined;
  return composeFitted(input, prompt.trim() || (lastRun?.prompt ?? ''));
}

/**
 * Narrows the selection to its budget, ranking the pinned files by their relevance to `query`, and composes the result.
 * The waybill's remarks list the changes.
 */
export async function composeFitted(input: ComposeInput, query: string): Promise<ComposedContext & { fit: FitReport }> {
  const { fitSelection } = await import('../../../context/compose/fit.ts');
  const result = await fitSelection(input, async (paths) => {
    if (query.trim() === '') return new Map();
    const { rankWorkspaceFiles } = await import('../../../search/suggest.ts');
    const { files } = await rankWorkspaceFiles(input.scope, query, {
      paths,
      limit: paths.length,
      signal: input.signal,
    });
    return new Map(files.map(({ path, score }) => [path, score]));
  });
  const lines = formatFitResult(result, `the budget of ${formatExactCount(input.limit.tokens ?? 0)} tokens`);
  const selection = { ...input.selection, choices: mergeChoices(input.selection.choices, result.choices) };
  const { waybill, payload } = await composeContext({ ...input, selection });
  return { waybill: { ...waybill, remarks: [...waybill.remarks, ...lines] }, payload, fit: { ...result, lines } };
}

function formatFitResult({ outcome, changes }: FitResult, budget: string): string[] {
  if (outcome === 'already_fits') return [`The selection already fits ${budget}.`];
  if (outcome === 'impossible')
    return [`Nothing was narrowed: the rules, notes, attachments and injections alone exceed ${budget}.`];
  const unlistedCount = changes.length - MAX_LISTED_CHANGES;
  return [
    `Narrowed ${formatPlural(changes.length, 'file')} to fit ${budget}, least relevant first:`,
    ...changes
      .slice(0, MAX_LISTED_CHANGES)
      .map(
        ({ path, from, to, saved_tokens }) =>
          `  ${path}: ${from} to ${to}, ${formatExactCount(saved_tokens)} tokens fewer`,
      ),
    ...(unlistedCount > 0 ? [`  and ${formatExactCount(unlistedCount)} more`] : []),
  ];
}
