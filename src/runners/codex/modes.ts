import { join } from 'node:path';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Mode } from '../../contracts/mode.ts';

/** Codex's default sandbox on Windows cannot deny access to a path. */
const CAN_DENY_PATHS = process.platform !== 'win32';
const DEFAULT_READ_ONLY_PROFILE = ':read-only';
/**
 * Codex runs a command that its rules allow outside the sandbox, unless the profile denies some path, as this one does.
 */
const STRICT_READ_ONLY_PROFILE = 'waybill';

/**
 * Returns the Codex approval and sandbox settings for `mode`. Under `untrusted`, Codex requests approval for every edit
 * and command, and Waybill's mode decides. That also lets each file be saved for undo before it changes.
 * `approvalsReviewer` is set to disable Codex's automatic reviewer.
 */
export function getCodexPolicy(
  mode: Mode,
  { cacheDir }: WorkspaceContext,
): Record<string, unknown> & { config?: object } {
  if (mode !== 'read') return { approvalPolicy: 'untrusted', approvalsReviewer: 'user', sandbox: 'workspace-write' };
  const filesystem = { ':root': 'read', [join(cacheDir, 'runners')]: 'none' };
  const config = {
    default_permissions: DEFAULT_READ_ONLY_PROFILE,
    permissions: { [STRICT_READ_ONLY_PROFILE]: { filesystem } },
  };
  return { approvalPolicy: 'never', approvalsReviewer: 'user', permissions: DEFAULT_READ_ONLY_PROFILE, config };
}

/**
 * Returns the permission profile to use during a turn and the one to restore after it. Codex saves the name of the last
 * profile, and cannot open the thread outside Waybill with a profile that only Waybill defines.
 */
export function getPermissionProfiles(mode: Mode): { during: string; after: string } | null {
  return mode === 'read' && CAN_DENY_PATHS
    ? { during: STRICT_READ_ONLY_PROFILE, after: DEFAULT_READ_ONLY_PROFILE }
    : null;
}

export function describeCodexEnforcement(mode: Mode): string {
  const exceptionText = ', except for commands that your own Codex rules always allow';
  return mode === 'read'
    ? `Codex's read-only sandbox enforces this mode: its commands can read but not write${CAN_DENY_PATHS ? '' : exceptionText}.`
    : `Codex asks before each edit and command, and Waybill answers by this mode. Your own Codex rules can still forbid a command.`;
}
