import type { PromptDraft } from '../../contracts/admission.ts';
import { getEffortRemarks, getEffortStatus } from '../admission/effort.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';
import { previewDraft } from './preview.ts';

/** Returns the lines that describe the effort of the next run of `draft`, and the levels that its model offers. */
export async function formatEffectiveEffort(
  app: App,
  location: ProjectLocation,
  draft: Omit<PromptDraft, 'prompt'>,
): Promise<string[]> {
  const { setup, support } = await previewDraft(app, location, { ...draft, prompt: '' });
  const status = getEffortStatus(setup.effort, support);
  const remarks = getEffortRemarks(setup.effort, status);
  const choices = status.levels.length > 0 ? [`Choose from: ${status.levels.join(', ')}, default`] : [];
  return [`Effort: ${status.level ?? "the model's own default"}`, ...(remarks.length > 0 ? remarks : choices)];
}
