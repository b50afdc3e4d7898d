import type { NativeFiles } from '../../context/instructions/effective/effective.ts';
import type { DeliveryFacts } from '../../contracts/ledger.ts';
import type { WorkspaceContext, RunnerCapabilities } from '../../contracts/runner.ts';
import type { Mode } from '../../contracts/mode.ts';
import { type Blocker, getItemKey } from '../../contracts/waybill.ts';
import type { AgentAdapter, AgentInfo, ExternalRunnerOptions } from './adapter.ts';
import type { SessionState } from './session-state.ts';

export function buildRunnerCapabilities(
  adapter: AgentAdapter,
  mode: Mode,
  info: AgentInfo | null,
  blockers: Blocker[],
  rules: NativeFiles,
): RunnerCapabilities {
  return {
    ...getSupportLevel(adapter, info, blockers),
    blockers,
    sign_in: info?.signIn ?? 'unknown',
    enforcement: adapter.enforcement(mode),
    remarks: buildRemarks(adapter, info, rules),
    // Codex reports a context window even for an unknown model, and ACP agents report none before a prompt.
    window: null,
    transport_bytes: null,
    images: info?.images ?? true,
    price: null,
    efforts: adapter.efforts,
  };
}

export function getAgentBlockers(adapter: AgentAdapter, info: AgentInfo | null): Blocker[] {
  if (!info) return [];
  return info.signIn === 'signed_out' ? [createSignedOutBlocker(adapter), ...info.blockers] : info.blockers;
}

export function createSignedOutBlocker({ label, login }: Pick<AgentAdapter, 'label' | 'login'>): Blocker {
  return { code: 'signed_out', message: `${label} reports that it is signed out.`, remedy: login };
}

/** Returns the blocker for untrusted project files that the agent would load in this workspace, or null. */
export async function findTrustBlocker(adapter: AgentAdapter, scope: WorkspaceContext): Promise<Blocker | null> {
  return adapter.obeys ? (await import('./project-trust.ts')).findUntrustedConfigBlocker(adapter, scope) : null;
}

/** Returns the project's rule files that the agent would load if it started now. */
export async function loadNativeRuleFiles(
  adapter: AgentAdapter,
  scope: WorkspaceContext,
  info: AgentInfo | null,
): Promise<NativeFiles> {
  const { rules, kind, testedVersion } = adapter;
  if (!rules || !(info?.loadsRules ?? !rules.needsTrust)) return { whole: {}, other: [] };
  const { findNativeFiles } = await import('../../context/instructions/effective/effective.ts');
  // Codex lists the files that it loaded, and its connection verifies these against that list.
  const confirmed = kind === 'codex' || info?.version === testedVersion;
  return findNativeFiles(scope, rules.agent, { confirmed, gateOpen: rules.needsTrust });
}

export function buildDeliveryFacts(
  options: ExternalRunnerOptions,
  { copies, native }: Pick<SessionState, 'copies' | 'native'>,
): DeliveryFacts {
  const entries = Object.entries(native).map(([id, digest]) => [getItemKey({ kind: 'file', id }), digest]);
  return {
    rebuildable: false,
    updates: 'auto',
    holder: `${options.name}/${options.model ?? ''}`,
    cacheLifeMs: null,
    native: Object.fromEntries(entries),
    copies,
  };
}

function getSupportLevel(
  { label, testedVersion }: AgentAdapter,
  info: AgentInfo | null,
  [blocker]: Blocker[],
): Pick<RunnerCapabilities, 'level' | 'reason'> {
  if (blocker) return { level: 'blocked', reason: blocker.message };
  if (!info)
    return { level: 'unverified', reason: `${label} has not reported its version yet. A run checks that first.` };
  if (!testedVersion)
    return { level: 'unverified', reason: `${label} implements ACP, but Waybill has not been tested with it.` };
  if (info.version === testedVersion)
    return { level: 'tested', reason: `Waybill is tested with ${label} ${testedVersion}.` };
  const reason = `This is ${label} ${info.version ?? 'of an unknown version'}, and Waybill is tested with ${testedVersion}.`;
  return { level: 'unverified', reason };
}

function buildRemarks({ label, rules }: AgentAdapter, info: AgentInfo | null, files: NativeFiles): string[] {
  const fullyLoadedPaths = Object.keys(files.whole);
  return [
    `Files are handed to ${label}, which builds its own requests. Waybill cannot see those requests, or the instructions and skills that ${label} loads from its home.`,
    `${label} reads files with its own tools, which never_send and /drop do not stop.`,
    ...(rules ? [] : [`Waybill does not know which rule files ${label} loads by itself.`]),
    ...(rules?.needsTrust && info?.loadsRules === false
      ? [
          `${label} does not trust this directory, so it loads neither the project's rules nor the thread tools. Start it here once and trust the directory.`,
        ]
      : []),
    ...(fullyLoadedPaths.length > 0 ? [`${label} loads these by itself: ${fullyLoadedPaths.join(', ')}.`] : []),
    ...files.other.map(
      ({ path, reason }) =>
        `${label} may not load all of ${path}. ${reason} If it is pinned, it is handed over too, so ${label} may have it twice.`,
    ),
  ];
}
