import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../contracts/limits.ts';
import type { ProjectSettings } from '../contracts/settings.ts';
import type { Workspace } from '../contracts/waybill.ts';
import type { ForbiddenKeyCheck } from './toml/settings-file.ts';
import { readSettingsFile, type SettingsFile } from './toml/settings-file.ts';
import { listNestedProjectCandidates, expandPatternAliases } from './never-send-aliases.ts';

export const PROJECT_CONFIG_DIRECTORY = '.waybill';

/**
 * The result of parsing an empty file. It is a literal so that a project without a settings file never loads the
 * schema.
 */
export const DEFAULT_PROJECT_SETTINGS: ProjectSettings = {
  tracked_files: [],
  context: {
    tier: 'skeleton',
    budget_tokens: LIMITS.contextTokens,
    on_overflow: 'refuse',
    prune: true,
    never_send: [],
    include_generated: false,
    map: true,
    rules: 'all',
  },
  encodings: {},
  mcp_servers: {},
};

export function getProjectSettingsPath(root: string): string {
  return join(root, PROJECT_CONFIG_DIRECTORY, 'project.toml');
}

/** Loads the settings from the origin checkout. A worktree can only add `never_send` patterns. */
export async function loadProjectSettings(workspace: Workspace, cacheDirectory?: string): Promise<ProjectSettings> {
  const settings = await readProjectSettings(workspace.origin);
  const workspaceSettings = workspace.root === workspace.origin ? settings : await readProjectSettings(workspace.root);
  const never_send = expandPatternAliases(workspace.root, [
    ...new Set([
      ...settings.context.never_send,
      ...workspaceSettings.context.never_send,
      ...(workspace.root === workspace.origin
        ? []
        : await loadNestedNeverSendPatterns(workspace.origin, cacheDirectory)),
      ...(await loadNestedNeverSendPatterns(workspace.root, cacheDirectory)),
    ]),
  ]);
  return { ...settings, context: { ...settings.context, never_send } };
}

export async function parseProjectSettings(source: SettingsFile): Promise<ProjectSettings> {
  const [{ parseSettings }, { projectSchema }] = await Promise.all([
    import('./toml/parse.ts'),
    import('../contracts/schemas/project.ts'),
  ]);
  return parseSettings(source, projectSchema, checkUserOnlyKey);
}

/** Rejects the keys that control where files are sent and which commands run without approval. */
export const checkUserOnlyKey: ForbiddenKeyCheck = (key) => {
  if (
    !/^(?:routes|runners|command|base_url|api_key|api_key_env|allow_commands|default_model|default_agent)$/.test(key)
  ) {
    return undefined;
  }
  return {
    cause: 'cannot be set in a project: a cloned repository must not choose where your files go, or what runs',
    remedy: 'Move it to your own config.toml, in WAYBILL_HOME (~/.waybill).',
  };
};

/**
 * Returns the `never_send` patterns of nested projects, so that they still apply when Waybill starts in a parent
 * directory.
 */
async function loadNestedNeverSendPatterns(root: string, cacheDirectory?: string): Promise<string[]> {
  const patterns: string[] = [];
  for (const directory of listNestedProjectCandidates(root, cacheDirectory).filter((path) =>
    existsSync(getProjectSettingsPath(join(root, path))),
  )) {
    for (const pattern of (await readProjectSettings(join(root, directory))).context.never_send)
      patterns.push(pattern === '.' ? `/${directory}` : `${directory}/${pattern.includes('/') ? '' : '**/'}${pattern}`);
  }
  return patterns;
}

async function readProjectSettings(root: string): Promise<ProjectSettings> {
  const source = readSettingsFile(getProjectSettingsPath(root));
  return source ? parseProjectSettings(source) : DEFAULT_PROJECT_SETTINGS;
}
