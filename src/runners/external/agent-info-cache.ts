// A preview starts no process, so it uses the cached handshake result of the agent's last start in this workspace.
import { statSync } from 'node:fs';
import { VERSION } from '../../util/installation.ts';
import { type JsonCache, openJsonCache } from '../../util/json-cache.ts';
import type { AgentInfo } from './adapter.ts';
import type { Launch } from './agent-process.ts';

/**
 * A cached `signed_out` state expires, because the user may sign in at any time and a preview must then stop reporting
 * a blocker.
 */
const SIGNED_OUT_TTL_MS = 60_000;

export function readCachedAgentInfo(cacheDir: string, launch: Launch): AgentInfo | null {
  const { facts, at = 0 } = openAgentInfoCache(cacheDir, launch).read() ?? {};
  if (!facts || !Array.isArray(facts.blockers)) return null;
  return facts.signIn === 'signed_out' && Date.now() - at > SIGNED_OUT_TTL_MS ? { ...facts, signIn: 'unknown' } : facts;
}

export function writeCachedAgentInfo(cacheDir: string, launch: Launch, facts: AgentInfo): void {
  openAgentInfoCache(cacheDir, launch).write({ facts, at: Date.now() });
}

/** The key includes the executable's ctime, so upgrading the agent invalidates the entry. */
function openAgentInfoCache(cacheDir: string, { command, cwd }: Launch): JsonCache<{ facts: AgentInfo; at: number }> {
  const changedAt = statSync(command[0]!, { throwIfNoEntry: false })?.ctimeMs;
  return openJsonCache(cacheDir, 'runners', [VERSION, command, cwd, changedAt]);
}
