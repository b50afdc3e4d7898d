import { createUsageError } from '../../../contracts/errors.ts';
import type { SelectionDirective, Note, Selector, Tier } from '../../../contracts/selection.ts';
import { formatSelector } from '../../../context/selection/selectors.ts';
import { generateId } from '../../../store/ids.ts';
import type { Pins } from '../../../store/tables/projects.ts';
import type { App } from '../../app.ts';
import {
  requireThread,
  type ProjectLocation,
  getThreadLocation,
  loadWorkspaceContext,
} from '../../project/location.ts';
import { loadInheritedPins, removePinsWithDrops } from './pin-removal.ts';
import { NO_PINS, type SelectionLocations, resolveSelector, mergePins } from '../selection.ts';

/** Pins belong to `thread`, or to the whole project if it is undefined. */
export interface PinOwner {
  location: ProjectLocation;
  thread?: string;
}

export interface PinList {
  pins: { selector: string; view: Tier; scope: 'project' | 'thread' }[];
  drops: { selector: string; scope: 'project' | 'thread' }[];
  notes: (Note & { scope: 'project' | 'thread' })[];
}

/** Pins `basePins` and then all of `rawSelectors`, or nothing if one is invalid. Returns the formatted selectors. */
export async function addPins(
  app: App,
  owner: PinOwner,
  rawSelectors: string[],
  view: Tier = 'full',
  basePins: Pins = NO_PINS,
): Promise<string[]> {
  const locations = getSelectionLocations(app, owner);
  const selectors = await Promise.all(rawSelectors.map((text) => resolveSelector(locations, text)));
  const added = selectors.map((selector): SelectionDirective => ({ action: 'pin', selector, view }));
  updatePins(app, owner, (pins) => mergePins(mergePins(pins, basePins), { choices: added, notes: [] }));
  return selectors.map(formatSelector);
}

export function addNote(app: App, owner: PinOwner, text: string): Note {
  if (text.trim() === '') throw createUsageError('empty_note', 'The note is empty.');
  if (owner.thread) requireThread(app, owner.location, owner.thread);
  const note = getOwnerPins(app, owner).notes.find((existing) => existing.text === text) ?? {
    id: generateId('note-', 3),
    text,
  };
  updatePins(app, owner, (pins) => ({ ...pins, notes: [...pins.notes.filter(({ id }) => id !== note.id), note] }));
  return note;
}

/**
 * Removes the owner's pins and drops that equal one of `selectors`. Any other selection of those files applies again.
 */
export async function removePins(app: App, owner: PinOwner, selectors: string[]): Promise<void> {
  const { target } = getSelectionLocations(app, owner);
  const [scope, inherited] = await Promise.all([
    loadWorkspaceContext(app, target),
    loadInheritedPins(app, target, owner.thread),
  ]);
  const isNamed = (selector: Selector): boolean => selectors.includes(formatSelector(selector));
  updatePins(app, owner, (pins) => ({
    ...pins,
    choices: removePinsWithDrops(scope, inherited, pins.choices, isNamed).filter(({ selector }) => !isNamed(selector)),
  }));
}

/**
 * For a project, clears its pins, drops and notes. For a thread, clears its own, and drops the project's in that
 * thread.
 */
export function dropAllPins(app: App, owner: PinOwner): void {
  if (owner.thread) requireThread(app, owner.location, owner.thread);
  const projectPins = owner.thread ? getOwnerPins(app, { location: owner.location }) : NO_PINS;
  updatePins(app, owner, () => ({
    choices: projectPins.choices.flatMap(({ action, selector }): SelectionDirective[] =>
      action === 'pin' ? [{ action: 'drop', selector }] : [],
    ),
    notes: [],
    dropped_notes: projectPins.notes.map((note) => note.id),
  }));
}

export function listPins(app: App, owner: PinOwner): PinList {
  if (owner.thread) requireThread(app, owner.location, owner.thread);
  const list: PinList = { pins: [], drops: [], notes: [] };
  const threadPins = owner.thread ? getOwnerPins(app, owner) : NO_PINS;
  for (const [scope, pins] of [
    ['project', getOwnerPins(app, { location: owner.location })],
    ['thread', threadPins],
  ] as const) {
    for (const choice of pins.choices) {
      const selector = formatSelector(choice.selector);
      if (choice.action === 'pin') list.pins.push({ selector, view: choice.view, scope });
      else list.drops.push({ selector, scope });
    }
    list.notes.push(
      ...pins.notes.filter(({ id }) => !threadPins.dropped_notes?.includes(id)).map((note) => ({ ...note, scope })),
    );
  }
  return list;
}

export function getSelectionLocations(app: App, { location, thread }: PinOwner): SelectionLocations {
  return {
    origin: location,
    target: thread ? getThreadLocation(location, requireThread(app, location, thread)) : location,
  };
}

export function getOwnerPins(app: App, { location, thread }: PinOwner): Pins {
  return (
    (thread
      ? app.store.threads.state.get(thread, 'pins')
      : app.store.projects.state.get(location.project.id, 'pins')) ?? NO_PINS
  );
}

export function updatePins(app: App, { location, thread }: PinOwner, change: (pins: Pins) => Pins): void {
  const { db, events, projects, threads } = app.store;
  db.transaction(() => {
    if (thread) {
      threads.state.update(thread, 'pins', (pins = NO_PINS) => change(pins));
      threads.touch(thread);
      events.publish(thread, null, { type: 'selection' });
    } else {
      projects.state.update(location.project.id, 'pins', (pins = NO_PINS) => change(pins));
      events.publishToProject(location.project.id, { type: 'selection' });
    }
  });
}
