import { dirname, resolve } from 'node:path';
import { computeTrustDigest } from '../../config/trust-digest.ts';
import { WaybillError } from '../../contracts/errors.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { ProjectSettings, UserSettings } from '../../contracts/settings.ts';
import type { TrustRequest } from '../../contracts/trust.ts';
import { getUserHome } from '../../process/sandbox/base-rules.ts';
import { isAtOrUnder } from '../../process/sandbox/paths.ts';
import type { SandboxPolicy } from '../../process/sandbox/policy.ts';
import { createUnavailableStatus, probeSandbox, type SandboxStatus } from '../../process/sandbox/probe.ts';
import type { App } from '../app.ts';

type ProjectSandbox = NonNullable<ProjectSettings['sandbox']>;

const NO_SANDBOX_EFFECT = "The agent's commands run unconfined, so each needs an approval below mode auto.";

export function createSandboxTrustRequest(settings: ProjectSandbox): TrustRequest {
  return { what: 'sandbox settings', detail: JSON.stringify(settings) };
}

/** Returns whether the agent's commands can run in a sandbox in this workspace. */
export async function getSandboxStatus(app: App, user: UserSettings, scope: WorkspaceContext): Promise<SandboxStatus> {
  if (app.env.WAYBILL_SANDBOX === 'off') return createUnavailableStatus('WAYBILL_SANDBOX is off.', 'Unset it.');
  if (user.sandbox?.enabled === false)
    return createUnavailableStatus('sandbox.enabled is false in config.toml.', 'Remove that setting.');
  if (findTrustedSettings(scope)?.enabled === false)
    return createUnavailableStatus('sandbox.enabled is false in .waybill/project.toml.', 'Remove that setting.');
  const status = await probeSandbox(app.env, scope.workspace.root);
  if (status.problem || !isAtOrUnder(getUserHome(app.env), scope.workspace.root)) return status;
  return createUnavailableStatus(
    'The workspace contains your home directory.',
    "Start Waybill in a project's directory.",
  );
}

/** Returns the waybill's remarks about a missing sandbox and about project settings that are not in effect. */
export async function getSandboxRemarks(app: App, user: UserSettings, scope: WorkspaceContext): Promise<string[]> {
  const { problem } = await getSandboxStatus(app, user, scope);
  if (problem) return [`No sandbox: ${problem.message} ${NO_SANDBOX_EFFECT} ${problem.remedy}`];
  const isUntrusted = scope.settings.sandbox && !findTrustedSettings(scope);
  return isUntrusted ? ["The project's sandbox settings take effect only after: waybill trust"] : [];
}

/** The diagnostic for `doctor`. */
export async function checkSandbox(app: App, user: UserSettings, scope: WorkspaceContext): Promise<string> {
  const { program, problem } = await getSandboxStatus(app, user, scope);
  if (problem) throw new WaybillError('refused', { ...problem, message: `${problem.message} ${NO_SANDBOX_EFFECT}` });
  return `${program} confines the agent's commands.`;
}

/** Merges the user's allow lists with those of a trusted project. */
export function resolveAllowLists(
  app: App,
  user: UserSettings,
  scope: WorkspaceContext,
): Pick<SandboxPolicy, 'allowRead' | 'allowWrite' | 'allowDomains'> {
  const { root, origin } = scope.workspace;
  const sources = [
    { settings: user.sandbox, base: dirname(app.home.config) },
    { settings: findTrustedSettings(scope), base: origin },
  ];
  const resolvePaths = (key: 'allow_read' | 'allow_write'): string[] =>
    sources
      .flatMap(({ settings, base }) =>
        (settings?.[key] ?? []).map((path) =>
          resolve(
            base,
            path.replace(/^~(?=$|\/)/, () => getUserHome(app.env)),
          ),
        ),
      )
      // A command could replace a path in the workspace with a symlink to anywhere.
      .filter((path) => !isAtOrUnder(path, root));
  return {
    allowRead: resolvePaths('allow_read'),
    allowWrite: resolvePaths('allow_write'),
    allowDomains: [...new Set(sources.flatMap(({ settings }) => settings?.allow_domains ?? []))],
  };
}

function findTrustedSettings({ settings: { sandbox }, trusted }: WorkspaceContext): ProjectSandbox | undefined {
  return sandbox && trusted.includes(computeTrustDigest(createSandboxTrustRequest(sandbox))) ? sandbox : undefined;
}
