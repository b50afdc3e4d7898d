import type { PromptDraft } from '../../contracts/admission.ts';
import type { SelectionDirective, Note, Selection, Selector } from '../../contracts/selection.ts';
import type { AgentSettings } from '../../contracts/settings.ts';
import { findMentions, findMissingMentions } from '../../context/selection/mentions.ts';
import { formatSelector, parseSelector } from '../../context/selection/selectors.ts';
import type { Pins } from '../../store/tables/projects.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';

export const NO_PINS: Pins = { choices: [], notes: [] };

/** `origin` is where the user invoked the command, and `target` is the same directory in the run's workspace. */
export interface SelectionLocations {
  origin: ProjectLocation;
  target: ProjectLocation;
}

/** Builds the selection of `draft`, and returns it with the pins and notes that the draft adds to its thread. */
export async function buildSelection(
  app: App,
  locations: SelectionLocations,
  draft: PromptDraft,
  agent: AgentSettings | null,
): Promise<{ selection: Selection; added: SelectionDirective[]; addedNotes: Note[] }> {
  const sets = draft.sets?.length
    ? await (await import('./pins/pin-sets.ts')).resolvePinSets(locations.target, draft.sets)
    : NO_PINS;
  const draftPins = await Promise.all(
    (draft.pins ?? []).map(async (rawSelector) => createFullPin(await resolveSelector(locations, rawSelector))),
  );
  const added = [...sets.choices, ...draftPins];
  const effectivePins = getEffectivePins(
    app,
    locations.target,
    draft.thread,
    await parseAgentPins(locations.target, agent),
  );
  const injections = draft.thread ? app.store.messages.listInjections(draft.thread) : [];
  const selection: Selection = {
    touchedPaths: draft.thread ? app.store.threads.state.get(draft.thread, 'ledger')?.touchedPaths : undefined,
    ...mergePins(effectivePins, { choices: added, notes: sets.notes }),
    attachments: draft.attachments ?? [],
    omittedUploads: draft.omittedUploads,
    mentions: await resolveMentions(locations, draft),
    injections: injections.map((message) => ({ ...message.file, message: message.seq })),
    skills: [...new Set([...(agent?.skills ?? []), ...(draft.skills ?? [])])],
    instructions: agent?.instructions ? { agent: agent.id, text: agent.instructions } : null,
  };
  return { selection, added, addedNotes: selection.notes.slice(effectivePins.notes.length) };
}

/** Returns the project's pins, then the agent's, then the thread's. Later ones take precedence. */
export function getEffectivePins(
  app: App,
  location: ProjectLocation,
  thread?: string,
  agentPins: SelectionDirective[] = [],
): { choices: SelectionDirective[]; notes: Note[] } {
  const projectPins = app.store.projects.state.get(location.project.id, 'pins') ?? NO_PINS;
  const threadPins = (thread && app.store.threads.state.get(thread, 'pins')) || NO_PINS;
  return {
    choices: [...projectPins.choices, ...agentPins, ...threadPins.choices],
    notes: [...projectPins.notes.filter((note) => !threadPins.dropped_notes?.includes(note.id)), ...threadPins.notes],
  };
}

/** Parses the pins of `agent`. A missing path becomes an omission on the waybill, like any missing pin. */
export function parseAgentPins(
  { workspace }: ProjectLocation,
  agent: AgentSettings | null,
): Promise<SelectionDirective[]> {
  const parsePin = (rawSelector: string): Promise<Selector> =>
    parseSelector(workspace, workspace.root, rawSelector, { lenient: true });
  return Promise.all((agent?.pins ?? []).map(async (rawSelector) => createFullPin(await parsePin(rawSelector))));
}

/** Appends the choices and notes of `added` to `pins`. A note whose text is already there is skipped. */
export function mergePins(pins: Pins, added: Pins): Pins {
  const notes = [...pins.notes];
  for (const note of added.notes) if (!notes.some(({ text }) => text === note.text)) notes.push(note);
  return { ...pins, choices: mergeChoices(pins.choices, added.choices), notes };
}

/**
 * Appends `added` to `choices`. A choice replaces an earlier one for the same selector. A repeated pin keeps its index,
 * unless a drop follows it.
 */
export function mergeChoices(choices: SelectionDirective[], added: SelectionDirective[]): SelectionDirective[] {
  const result: (SelectionDirective | undefined)[] = [];
  const indexByKey = new Map<string, number>();
  const lastIndex = { pin: -1, drop: -1 };
  for (const choice of [...choices, ...added]) {
    const key = `${choice.selector.type} ${formatSelector(choice.selector)}`;
    const index = indexByKey.get(key);
    if (index !== undefined && index > lastIndex[choice.action === 'pin' ? 'drop' : 'pin']) result[index] = choice;
    else {
      if (index !== undefined) result[index] = undefined;
      indexByKey.set(key, (lastIndex[choice.action] = result.push(choice) - 1));
    }
  }
  return result.filter((choice) => choice !== undefined);
}

/**
 * Parses `text`, which is valid if it exists in `origin` or in `target`. File content is read only from the run's
 * workspace.
 */
export async function resolveSelector({ origin, target }: SelectionLocations, text: string): Promise<Selector> {
  try {
    return await parseSelector(origin.workspace, origin.directory, text);
  } catch (error) {
    if (target.workspace.root === origin.workspace.root) throw error;
    return parseSelector(target.workspace, target.directory, text);
  }
}

async function resolveMentions({ origin, target }: SelectionLocations, draft: PromptDraft): Promise<Selector[]> {
  const prompt = draft.authored ?? draft.prompt;
  if (!prompt.includes('@')) return [];
  const locations = target.workspace.root === origin.workspace.root ? [origin] : [origin, target];
  const found = await Promise.all(
    locations.map((location) => findMentions(location.workspace, location.directory, prompt)),
  );
  found.push(findMissingMentions(target.workspace, target.directory, prompt));
  return [...new Map(found.flat().map((selector) => [formatSelector(selector), selector])).values()];
}

function createFullPin(selector: Selector): SelectionDirective {
  return { action: 'pin', selector, view: 'full' };
}
