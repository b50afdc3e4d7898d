import type { PromptDraft } from '../../contracts/admission.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';
import { previewDraft } from './preview.ts';

/** Formats the budget that the next run of `draft` gets, with the reason if it is lower than the one that was set. */
export async function formatEffectiveBudget(
  app: App,
  location: ProjectLocation,
  draft: Omit<PromptDraft, 'prompt'>,
): Promise<string> {
  const { waybill, setup, support } = await previewDraft(app, location, { ...draft, prompt: '' });
  const limit = waybill.budget.limit_tokens;
  if (limit === setup.budget) return `${limit} tokens`;
  return (
    `${limit} tokens, not ${setup.budget}: context may use only ${LIMITS.contextWindowFraction * 100}% of the ` +
    `model's window of ${support?.window} tokens. To send more, choose a model with a larger window.`
  );
}
