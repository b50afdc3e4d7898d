import type { EffectiveInstructions } from '../../contracts/instructions.ts';
import { resolveSelectedPaths } from '../../context/selection/expand.ts';
import { resolveEffectiveInstructions } from '../../context/instructions/effective/effective.ts';
import type { App } from '../app.ts';
import { getSelectionLocations, type PinOwner } from './pins/pins.ts';
import { loadWorkspaceContext } from '../project/location.ts';
import { getEffectivePins } from './selection.ts';

/**
 * Returns the Effective Instructions for the current selection. Waybill starts external agents in the workspace root.
 */
export async function loadSelectionInstructions(
  app: App,
  owner: PinOwner,
  options: { agent?: string; folder?: string } = {},
): Promise<EffectiveInstructions> {
  const { target } = getSelectionLocations(app, owner);
  const scope = await loadWorkspaceContext(app, target);
  const paths = await resolveSelectedPaths(scope, getEffectivePins(app, target, owner.thread).choices);
  return resolveEffectiveInstructions(scope, { ...options, selectedPaths: paths, now: app.store.now() });
}
