// What `waybill pin`, `/pin` and `/fit` do, in the order that their options apply.
import type { PromptDraft } from '../../../contracts/admission.ts';
import { createRefusalError } from '../../../contracts/errors.ts';
import type { Tier } from '../../../contracts/selection.ts';
import type { App } from '../../app.ts';
import { formatPathList } from '../../format/run.ts';
import type { FitReport } from './fit.ts';
import { addNote, addPins, getSelectionLocations, updatePins, type PinOwner } from './pins.ts';
import { getEffectivePins, mergeChoices, mergePins, NO_PINS } from '../selection.ts';

export interface PinRequest {
  selectors: string[];
  view?: Tier;
  note?: string;
  sets?: string[];
  /** The draft whose budget the pins must fit, and whose prompt ranks them. */
  fit?: Omit<PromptDraft, 'thread'>;
  /** The name under which the resulting pins are saved. */
  save?: string;
}

/** Applies `request` to the pins of `owner`. The result has no lines if the request is empty. */
export async function applyPinRequest(
  app: App,
  owner: PinOwner,
  { selectors, view, note, sets = [], fit, save }: PinRequest,
  label: string = 'Pinned',
): Promise<{ lines: string[]; fitReport?: FitReport }> {
  const { location, thread } = owner;
  if (save !== undefined) (await import('../../../config/pin-sets.ts')).assertValidSetName(save);
  const { target } = getSelectionLocations(app, owner);
  const setPins = sets.length > 0 ? await (await import('./pin-sets.ts')).resolvePinSets(target, sets) : NO_PINS;
  const lines = selectors.length > 0 ? formatPathList(label, await addPins(app, owner, selectors, view, setPins)) : [];
  if (sets.length > 0) {
    if (selectors.length === 0) updatePins(app, owner, (pins) => mergePins(pins, setPins));
    lines.unshift(...sets.map((name) => `${label}: the set ${name}`));
  }
  if (note !== undefined) lines.push(`Pinned the note as ${addNote(app, owner, note).id}`);
  const fitReport = fit && (await fitPins(app, owner, fit));
  lines.push(...(fitReport?.lines ?? []));
  if (save !== undefined) {
    const pins = mergePins(NO_PINS, getEffectivePins(app, location, thread));
    lines.push(...(await (await import('./pin-sets.ts')).savePinSet(app, location, save, pins)));
  }
  return { lines, fitReport };
}

/** Narrows the pins of `owner` to the budget of its next run. Throws a refusal if they cannot fit. */
async function fitPins(app: App, owner: PinOwner, options: Omit<PromptDraft, 'thread'>): Promise<FitReport> {
  const [{ composeDraft }, { withTargetThread }] = await Promise.all([
    import('../../admission/draft.ts'),
    import('../../admission/target-thread.ts'),
  ]);
  const draft = { ...options, thread: owner.thread, fit: true };
  const composed = await withTargetThread(app, owner.location, draft, (target) =>
    composeDraft(app, owner.location, target, draft, {}),
  );
  const report = composed.fit!;
  if (report.outcome === 'impossible')
    throw createRefusalError('over_budget', report.lines[0]!, 'Raise the budget, or remove some of those.');
  updatePins(app, owner, (pins) => ({ ...pins, choices: mergeChoices(pins.choices, report.choices) }));
  return report;
}
