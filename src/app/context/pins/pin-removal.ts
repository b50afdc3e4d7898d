import { loadAgent } from '../../../config/agents.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import type { SelectionDirective, Selector } from '../../../contracts/selection.ts';
import { createPathSelector, maySelectorsOverlap } from '../../../context/selection/selectors.ts';
import type { App } from '../../app.ts';
import { getEffectivePins, parseAgentPins } from '../selection.ts';
import type { ProjectLocation } from '../../project/location.ts';

/** Returns the pins that apply before those of `thread`: the project's and its agent's. The project inherits none. */
export async function loadInheritedPins(
  app: App,
  location: ProjectLocation,
  thread: string | undefined,
): Promise<SelectionDirective[]> {
  if (!thread) return [];
  const name = app.store.threads.require(thread).settings.agent;
  const agent = name ? await loadAgent(location.project.root, name) : null;
  return getEffectivePins(app, location, undefined, await parseAgentPins(location, agent)).choices;
}

/**
 * Removes the pins that `isRemoved` matches from `choices`, with the drops that excluded files only from those pins.
 * Selectors are compared, not files, so the drop of a file that is missing for now survives.
 */
export function removePinsWithDrops(
  { workspace, settings }: WorkspaceContext,
  inherited: SelectionDirective[],
  choices: SelectionDirective[],
  isRemoved: (pinned: Selector) => boolean,
): SelectionDirective[] {
  const removed: Selector[] = [];
  const remaining = [
    ...settings.tracked_files.map(({ path }) => createPathSelector(workspace, path)),
    ...inherited.flatMap(({ action, selector }) => (action === 'pin' ? [selector] : [])),
  ];
  return choices.filter(({ action, selector }) => {
    if (action === 'pin') {
      const isRetained = !isRemoved(selector);
      (isRetained ? remaining : removed).push(selector);
      return isRetained;
    }
    const overlaps = (other: Selector): boolean => maySelectorsOverlap(selector, other);
    return !removed.some(overlaps) || remaining.some(overlaps);
  });
}
