import { loadProjectSettings } from '../../src/config/project.ts';
import type { WorkspaceContext } from '../../src/contracts/runner.ts';
import { createTempDirectory } from './repo.ts';

/** Loads the directory `root` as a workspace, with the settings from its `project.toml`. */
export async function loadTestWorkspaceContext(root: string): Promise<WorkspaceContext> {
  const workspace = { origin: root, root, kind: 'checkout' as const };
  return {
    workspace,
    settings: await loadProjectSettings(workspace),
    allowed: {},
    inheritedSecrets: [],
    trusted: [],
    cacheDir: createTempDirectory(),
  };
}
