import { join } from 'node:path';
import { loadPinSet, writePinSet } from '../../../config/pin-sets.ts';
import { formatSelector, parseSelector } from '../../../context/selection/selectors.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import type { SelectionDirective } from '../../../contracts/selection.ts';
import type { Pins } from '../../../store/tables/projects.ts';
import { computeDigest } from '../../../util/digest.ts';
import type { App } from '../../app.ts';
import type { ProjectLocation } from '../../project/location.ts';

/** Loads the pins and notes of the sets `names`. A missing path becomes an omission, like any missing pin. */
export async function resolvePinSets({ project, workspace }: ProjectLocation, names: string[]): Promise<Pins> {
  const result: Pins = { choices: [], notes: [] };
  for (const name of names) {
    const { pins, notes } = await loadPinSet(project.root, name);
    for (const { path, view, drop } of pins) {
      const selector = await parseSelector(workspace, workspace.root, path, { lenient: true });
      result.choices.push(drop ? { action: 'drop', selector } : { action: 'pin', selector, view });
    }
    result.notes.push(...notes.map((text) => ({ id: `note-${computeDigest(text).slice(-6)}`, text })));
  }
  return result;
}

/** Saves `pins` as the set `name`, and returns the lines that report it. */
export async function savePinSet(
  app: App,
  { project }: ProjectLocation,
  name: string,
  { choices, notes }: Pins,
): Promise<string[]> {
  if (notes.length === 0 && !choices.some(({ action }) => action === 'pin'))
    throw createUsageError(
      'bad_usage',
      'Nothing is pinned, so there is nothing to save.',
      'Pin files or a note first.',
    );
  const pins = choices.map((choice: SelectionDirective) => ({
    path: formatSelector(choice.selector),
    view: choice.action === 'pin' ? choice.view : ('full' as const),
    drop: choice.action === 'drop',
  }));
  const set = { pins, notes: notes.map(({ text }) => text) };
  const { path, backup } = await writePinSet(project.root, name, set, join(app.home.root, 'replaced-sets'));
  app.store.events.publishToProject(project.id, { type: 'selection' });
  return [`Saved the pins as ${path}.`, ...(backup ? [`The file that this replaced was copied to ${backup}.`] : [])];
}
