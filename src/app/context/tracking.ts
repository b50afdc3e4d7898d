import { trackPaths, type TrackFlags, untrackPaths } from '../../config/tracked-files.ts';
import { createUsageError } from '../../contracts/errors.ts';
import { formatSelector, parseSelector } from '../../context/selection/selectors.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';

/** Adds files, directories or globs to the project's `tracked_files`, or changes their flags. */
export async function trackFiles(
  app: App,
  location: ProjectLocation,
  rawSelectors: string[],
  flags: TrackFlags,
): Promise<string[]> {
  const paths = await resolveTrackedPaths(location, rawSelectors, false);
  await trackPaths(location.project.root, paths, flags, (callback) => app.store.db.transaction(callback));
  app.store.events.publishToProject(location.project.id, { type: 'selection' });
  return paths;
}

export async function untrackFiles(app: App, location: ProjectLocation, rawSelectors: string[]): Promise<string[]> {
  const paths = await resolveTrackedPaths(location, rawSelectors, true);
  await untrackPaths(location.project.root, paths, (callback) => app.store.db.transaction(callback));
  app.store.events.publishToProject(location.project.id, { type: 'selection' });
  return paths;
}

function resolveTrackedPaths(
  { workspace, directory }: ProjectLocation,
  rawSelectors: string[],
  lenient: boolean,
): Promise<string[]> {
  return Promise.all(
    rawSelectors.map(async (text) => {
      const selector = await parseSelector(workspace, directory, text, { lenient });
      // project.toml is shared with Windows, so a backslash in it is read as a slash.
      if (!lenient && selector.type !== 'glob' && selector.path.includes('\\'))
        throw createUsageError(
          'bad_path',
          `${selector.path} cannot be tracked: its name contains a backslash.`,
          'Pin it instead.',
        );
      if (selector.type !== 'range' && selector.type !== 'symbol') return formatSelector(selector);
      throw createUsageError(
        'bad_selector',
        `Only files, directories and globs can be tracked, and ${text} is a ${selector.type}.`,
        'Pin it instead.',
      );
    }),
  );
}
