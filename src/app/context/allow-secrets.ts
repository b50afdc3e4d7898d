import { createUsageError, createRefusalError } from '../../contracts/errors.ts';
import { type Digest, HOME_PREFIX } from '../../contracts/waybill.ts';
import type { SecretFinding } from '../../secrets/scanner.ts';
import { getAllowedDigests } from '../../context/derive/screening.ts';
import { scanFile } from '../../context/derive/source.ts';
import { parseSelector } from '../../context/selection/selectors.ts';
import { resolveConfinedPath } from '../../workspace/fs/paths.ts';
import type { App } from '../app.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { type ProjectLocation, loadWorkspaceContext } from '../project/location.ts';

export interface FileFindings {
  path: string;
  findings: (SecretFinding & { allowed: boolean })[];
}

/** Lists the credentials that a file contains now, and whether the user has allowed each. */
export async function listFileFindings(app: App, location: ProjectLocation, rawPath: string): Promise<FileFindings> {
  const scope = await loadWorkspaceContext(app, location);
  const file = await scanFile(scope, await parseFilePath(location, rawPath));
  if (!file.ok) throw createRefusalError(file.omission.code, file.omission.message, file.omission.remedy);
  const allowedDigests = getAllowedDigests(scope, file.path);
  const findings = file.findings.map((finding) => ({ ...finding, allowed: allowedDigests.has(finding.digest) }));
  return { path: file.path, findings };
}

/**
 * Allows a file to be sent with the credentials in `shownDigests`, or else with all that it contains now. Any other
 * credential still withholds it.
 */
export async function allowFileSecrets(
  app: App,
  location: ProjectLocation,
  rawPath: string,
  shownDigests?: string[],
): Promise<FileFindings> {
  assertNotInsideRun(app.env, 'Allowing a secret');
  const { path, findings } = await listFileFindings(app, location, rawPath);
  for (const finding of findings) finding.allowed ||= shownDigests?.includes(finding.digest) ?? true;
  saveAllowedDigests(
    app,
    location,
    path,
    findings.flatMap(({ allowed, digest }) => (allowed ? [digest] : [])),
  );
  return { path, findings };
}

/** Revokes what `allowFileSecrets` allowed for a file, which need not exist any more. */
export async function revokeFileSecrets(
  app: App,
  location: ProjectLocation,
  rawPath: string,
): Promise<{ path: string; revoked: number }> {
  const selectedPath = await parseFilePath(location, rawPath, { lenient: true });
  const resolved = resolveConfinedPath(location.workspace, selectedPath);
  const path = resolved.ok ? resolved.path : selectedPath;
  const { size: revoked } = getAllowedDigests(await loadWorkspaceContext(app, location), path);
  saveAllowedDigests(app, location, path, []);
  return { path, revoked };
}

async function parseFilePath(
  { workspace, directory }: ProjectLocation,
  rawPath: string,
  options?: { lenient: boolean },
): Promise<string> {
  if (rawPath.startsWith(HOME_PREFIX)) return rawPath;
  const selector = await parseSelector(workspace, directory, rawPath, options);
  if (selector.type !== 'file') throw createUsageError('not_a_file', `${rawPath} is not a single file.`);
  return selector.path;
}

function saveAllowedDigests(app: App, { project }: ProjectLocation, path: string, digests: Digest[]): void {
  app.store.projects.state.update(project.id, 'allowed', (allowed) =>
    Object.fromEntries(Object.entries({ ...allowed, [path]: digests }).filter(([, { length }]) => length > 0)),
  );
  app.store.events.publishToProject(project.id, { type: 'selection' });
}
