import { createUsageError, type WaybillError } from '../../../contracts/errors.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import type { SelectionDirective, Selector } from '../../../contracts/selection.ts';
import { UPLOAD_PREFIX } from '../../../contracts/waybill.ts';
import { resolveSelectedPaths } from '../../../context/selection/expand.ts';
import { findRules } from '../../../context/instructions/rules/discovery.ts';
import { formatSelector, parseSelector, createSelectorMatcher } from '../../../context/selection/selectors.ts';
import type { Pins } from '../../../store/tables/projects.ts';
import type { App } from '../../app.ts';
import { getAttachmentIds, detachAttachments } from '../carried-attachments.ts';
import { updatePins, getOwnerPins, type PinOwner, getSelectionLocations } from './pins.ts';
import { loadWorkspaceContext } from '../../project/location.ts';
import { loadInheritedPins, removePinsWithDrops } from './pin-removal.ts';
import { getEffectivePins, mergeChoices } from '../selection.ts';

/** Removes the files and notes in `rawSelectors` from the context. The agent's file tools can still read the files. */
export async function dropSelected(app: App, owner: PinOwner, rawSelectors: string[]): Promise<string[]> {
  const locations = getSelectionLocations(app, owner);
  const noteIds = getEffectivePins(app, owner.location, owner.thread).notes.flatMap(({ id }) =>
    rawSelectors.includes(id) ? [id] : [],
  );
  const attachments = owner.thread ? getAttachmentIds(app.store.threads.state.get(owner.thread, 'ledger')) : [];
  const uploads = attachments.filter((id) => id.startsWith(UPLOAD_PREFIX) && rawSelectors.includes(id));
  const { workspace, directory } = locations.origin;
  const selectors = await Promise.all(
    rawSelectors
      .filter((text) => !noteIds.includes(text) && !uploads.includes(text))
      .map((text) => parseSelector(workspace, directory, text, { lenient: true })),
  );
  const ownChoices = getOwnerPins(app, owner).choices;
  const matchers = selectors.map(createUnpinMatcher);
  const scope = await loadWorkspaceContext(app, locations.target);
  const inherited = await loadInheritedPins(app, locations.target, owner.thread);
  const removeDroppedPins = (choices: SelectionDirective[]): SelectionDirective[] =>
    removePinsWithDrops(scope, inherited, choices, (pinned) => matchers.some((matcher) => matcher(pinned)));
  const { stillSent, rules } = await resolveContextPaths(scope, [...inherited, ...removeDroppedPins(ownChoices)]);
  const injections = owner.thread ? app.store.messages.listInjections(owner.thread) : [];

  const exclusions: SelectionDirective[] = [];
  const injectionSeqs: number[] = [];
  const detached = [...uploads];
  for (const selector of selectors) {
    const matches = isPartialSelector(selector) ? () => false : createSelectorMatcher(selector);
    const needsExclusion = stillSent.some(matches);
    const isUnpinned = createUnpinMatcher(selector);
    const matchedChoices = ownChoices.filter((choice) => isUnpinned(choice.selector));
    // Dropping the pin of an injected file restores the injection's own content. A second drop removes the injection.
    const wasPinned = matchedChoices.some((choice) => choice.action === 'pin');
    const seqs = (wasPinned || needsExclusion ? [] : injections)
      .filter((message) => matches(message.file.path))
      .map((message) => message.seq);
    const attached = attachments.filter((id) => !id.startsWith(UPLOAD_PREFIX) && matches(id));
    if (!needsExclusion && seqs.length + attached.length + matchedChoices.length === 0)
      throw createNotSelectedError(selector, rules.find(matches));
    detached.push(...attached);
    if (needsExclusion) exclusions.push({ action: 'drop', selector });
    injectionSeqs.push(...seqs);
  }
  if (owner.thread && detached.length > 0) detachAttachments(app, owner.thread, detached);
  if (owner.thread && injectionSeqs.length > 0) app.store.messages.deactivate(owner.thread, injectionSeqs, 'removed');
  updatePins(app, owner, (pins) => ({
    ...removeNotes(pins, noteIds),
    choices: mergeChoices(removeDroppedPins(pins.choices), exclusions),
  }));
  return [...selectors.map(formatSelector), ...uploads, ...noteIds];
}

/** Removes the notes `ids`. A thread cannot delete a project note, so that id is added to `dropped_notes`. */
function removeNotes(pins: Pins, ids: string[]): Pins {
  const inherited = ids.filter((id) => !pins.notes.some((note) => note.id === id));
  return {
    ...pins,
    notes: pins.notes.filter(({ id }) => !ids.includes(id)),
    dropped_notes: [...(pins.dropped_notes ?? []), ...inherited],
  };
}

/**
 * Returns a predicate for the pins that `dropped` removes: the same selector, and the pins of files that it matches.
 */
function createUnpinMatcher(dropped: Selector): (pinned: Selector) => boolean {
  const name = formatSelector(dropped);
  if (isPartialSelector(dropped)) return (pinned) => formatSelector(pinned) === name;
  const covers = createSelectorMatcher(dropped);
  return (pinned) => (pinned.type === 'glob' ? pinned.pattern === name : covers(pinned.path));
}

function isPartialSelector(selector: Selector): boolean {
  return selector.type === 'range' || selector.type === 'symbol';
}

/** Returns the paths that `choices` and the tracked files put in context, and the rule files that apply to them. */
async function resolveContextPaths(
  scope: WorkspaceContext,
  choices: SelectionDirective[],
): Promise<{ stillSent: string[]; rules: string[] }> {
  const paths = await resolveSelectedPaths(scope, choices);
  return { stillSent: paths, rules: (await findRules(scope, paths)).flatMap((rule) => [rule.path, ...rule.aliases]) };
}

function createNotSelectedError(selector: Selector, rule: string | undefined): WaybillError {
  if (rule !== undefined) {
    return createUsageError(
      'is_a_rule',
      `${rule} is loaded as a rule, and a drop does not switch a rule off.`,
      'Set rules = "root" or "none" under [context] in .waybill/project.toml.',
    );
  }
  const remedy = isPartialSelector(selector)
    ? 'A range or a symbol is dropped where, and exactly as, it was pinned. See: waybill pin'
    : 'See what is in context with: waybill context';
  return createUsageError(
    'not_selected',
    `${formatSelector(selector)} is not in context, so there is nothing to drop.`,
    remedy,
  );
}
