import type { Runner } from '../../contracts/runner.ts';
import type { AgentAdapter, ExternalRunnerOptions } from '../external/adapter.ts';
import { createExternalRunner } from '../external/runner.ts';
import { parseSessionState } from '../external/session-state.ts';
import { CODEX_EFFORTS } from './effort.ts';
import { CODEX, getLoginRemedy } from './metadata.ts';
import { describeCodexEnforcement } from './modes.ts';

/** Creates a runner that controls Codex through `codex app-server`. */
export function createCodexRunner(options: ExternalRunnerOptions): Runner {
  const adapter: AgentAdapter = {
    ...CODEX,
    login: getLoginRemedy(options.env),
    efforts: CODEX_EFFORTS,
    kind: 'codex',
    reportsAllToolCalls: true,
    rules: { agent: 'codex', read: 'at_start' },
    enforcement: describeCodexEnforcement,
    // Restarting the process also terminates the commands that a more permissive mode left running.
    getLaunchKey: (mode) => String(mode === 'read'),
    connect: async (launch, { cacheDir }) =>
      new (await import('./connection.ts')).CodexConnection(launch, options.model, cacheDir),
  };
  return {
    ...createExternalRunner(adapter, options),
    forkState(stored) {
      const state = parseSessionState(stored, '');
      return state?.turn && !state.unsettled ? { ...state, origin: 'fork' } : null;
    },
  };
}
