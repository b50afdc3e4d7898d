// Configures each known agent to request permission before any edit or command that the user's own rules do not deny.
// Waybill's mode then decides.
import type { Mode } from '../../contracts/mode.ts';
import type { Launch } from '../external/agent-process.ts';
import { applyGeminiPolicy } from './gemini-policy.ts';
import { applyOpencodePermissions } from './opencode-permissions.ts';
import type { AcpProfile } from './profiles.ts';

export async function applyApprovalConfig(
  profile: AcpProfile,
  launch: Launch,
  cacheDir: string,
  mode: Mode,
): Promise<Launch> {
  if (profile.id === 'opencode') return applyOpencodePermissions(launch, profile);
  return profile.id === 'gemini' && !profile.remote ? applyGeminiPolicy(launch, cacheDir, mode) : launch;
}

/**
 * Builds the `_meta` of a request that opens a session. Claude's `ask` rules override its `allow` rules but not its
 * `deny` rules.
 */
export function buildSessionMeta(profile: AcpProfile): Record<string, unknown> | undefined {
  if (profile.id !== 'claude') return undefined;
  const ask = ['Edit', 'Write', 'NotebookEdit', 'Bash', 'PowerShell', 'mcp__*'];
  return { claudeCode: { options: { settings: { permissions: { ask } } } } };
}
