import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { DEFAULT_PROJECT_SETTINGS } from '../../config/project.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { createUsageError, createRefusalError } from '../../contracts/errors.ts';
import type { Attachment } from '../../contracts/selection.ts';
import { resolveEquivalentPath } from '../../workspace/fs/equivalent-path.ts';
import { getProjectRelativePath } from '../../workspace/fs/paths.ts';
import { readConfinedFile } from '../../workspace/fs/read.ts';
import type { ProjectLocation } from '../project/location.ts';

/**
 * Resolves `rawPath` to an attachment for one draft. A file inside the project is read later from the run's workspace,
 * under the project's secret rules. Any other file is read now and attached under its base name.
 */
export function resolveAttachment({ workspace, directory }: ProjectLocation, rawPath: string): Attachment {
  const absolutePath = resolveEquivalentPath(resolve(directory, rawPath.replace(/^~(?=[/\\])/, homedir)));
  if (!existsSync(absolutePath)) throw createUsageError('missing', `${rawPath} does not exist.`);
  const realPath = realpathSync.native(absolutePath);
  const path =
    getProjectRelativePath(workspace.root, absolutePath) ??
    getProjectRelativePath(workspace.root, realPath) ??
    getProjectRelativePath(workspace.origin, realPath);
  if (path !== null) return { path };
  // The composer sees only the base name, which does not identify `.aws/credentials` or a symlink named `.env`.
  const findOmission = createDenyListChecker(DEFAULT_PROJECT_SETTINGS);
  const omission =
    findOmission(absolutePath.replaceAll(sep, '/')) ??
    findOmission(realPath.replaceAll(sep, '/')) ??
    findHardLinkOmission({ workspace, settings: DEFAULT_PROJECT_SETTINGS }, realPath);
  if (omission && !findOmission(basename(realPath)))
    throw createRefusalError(omission.code, omission.message, omission.remedy);
  const file = readConfinedFile({ ...workspace, root: dirname(realPath) }, basename(realPath));
  if (!file.ok) throw createUsageError(file.omission.code, file.omission.message, file.omission.remedy);
  return { name: basename(realPath), bytes: file.bytes };
}
