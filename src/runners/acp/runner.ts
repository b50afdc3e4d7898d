import type { Runner } from '../../contracts/runner.ts';
import type { Mode } from '../../contracts/mode.ts';
import type { AgentAdapter, ExternalRunnerOptions } from '../external/adapter.ts';
import { createExternalRunner } from '../external/runner.ts';
import { type AcpProfile, detectProfile } from './profiles.ts';

const FALLBACK_ENFORCEMENT =
  'Waybill answers by this mode, and stops a run that reports an edit which the mode does not allow.';

/** Creates a runner for any agent that implements the Agent Client Protocol. */
export function createAcpRunner(options: ExternalRunnerOptions): Runner {
  const profile = detectProfile(options);
  const adapter: AgentAdapter = {
    ...profile,
    kind: 'acp',
    // The protocol does not require an agent to report its tool calls.
    reportsAllToolCalls: false,
    enforcement: (mode) => describeEnforcement(profile, mode),
    // `edit` and `ask` differ only in Waybill's permission responses. The other modes are configured when the agent
    // starts.
    getLaunchKey: (mode) => (mode === 'edit' ? 'ask' : mode),
    async connect(launch, scope, mode) {
      const [{ AcpConnection }, { applyApprovalConfig }] = await Promise.all([
        import('./connection.ts'),
        import('./approval-config.ts'),
      ]);
      const configuredLaunch = await applyApprovalConfig(profile, launch, scope.cacheDir, mode);
      return new AcpConnection(configuredLaunch, profile, options.model);
    },
  };
  return createExternalRunner(adapter, options);
}

function describeEnforcement({ id, label, remote }: AcpProfile, mode: Mode): string {
  if (mode === 'auto') return `${label} follows its own permission settings, and Waybill approves what it asks.`;
  if (remote && id !== 'claude')
    return `${label} runs elsewhere, so its own settings there decide what it asks; ${FALLBACK_ENFORCEMENT}`;
  if (id !== 'other')
    return `${label} is set to ask before it edits or runs anything, and Waybill answers by this mode. Your own deny rules still apply.`;
  const enforcer = mode === 'read' ? `The read-only mode of ${label} enforces this` : `${label} decides what to ask`;
  return `${enforcer}; ${FALLBACK_ENFORCEMENT}`;
}
