import { declareCharset } from '../../config/encodings.ts';
import type { App } from '../app.ts';
import type { ProjectLocation } from '../project/location.ts';

/** Saves `charset` for the project-relative `path` in the project's `[encodings]`. */
export async function declareFileCharset(
  app: App,
  { project }: ProjectLocation,
  path: string,
  charset: string,
): Promise<void> {
  await declareCharset(project.root, path, charset, (callback) => app.store.db.transaction(callback));
  app.store.events.publishToProject(project.id, { type: 'selection' });
}
