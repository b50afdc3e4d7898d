// Planning code shared by workflows, evaluations and scheduled agents.
import type { AutomationPlan, AutomationStep } from '../contracts/automation.ts';
import type { ThreadSettings } from '../contracts/records.ts';
import type { AgentSettings } from '../contracts/settings.ts';
import type { Blocker } from '../contracts/waybill.ts';
import type { AutomationHost } from './host.ts';

type StepRunConfig = Awaited<ReturnType<AutomationHost['setup']>>;

export interface PlanResult {
  plan: AutomationPlan;
  /** What would currently prevent one of its steps from running, such as a missing key. */
  blocker: Blocker | undefined;
}

export const UNCONDITIONAL_STEP_DEFAULTS: Pick<
  AutomationStep,
  'needs' | 'when' | 'if_contains' | 'may_fail' | 'retries'
> = {
  needs: [],
  when: 'success',
  if_contains: {},
  may_fail: false,
  retries: 0,
};

/** Resolves the agent of every step before any starts, so that an invalid name in the last step fails without cost. */
export class StepAgentResolver {
  /** The first blocker of any step. */
  blocker: Blocker | undefined;
  readonly #host: AutomationHost;
  readonly #runConfigs = new Map<string, StepRunConfig>();

  constructor(host: AutomationHost) {
    this.#host = host;
  }

  /**
   * Resolves one step. A step that resolves to mode `read` is fixed to it, even if its agent's file changes before it
   * starts.
   */
  async resolve(settings: ThreadSettings): Promise<{ settings: ThreadSettings; edits: boolean }> {
    const key = JSON.stringify(settings);
    const runConfig = this.#runConfigs.get(key) ?? (await this.#host.setup(settings));
    this.#runConfigs.set(key, runConfig);
    this.blocker ??= runConfig.blocker;
    const edits = runConfig.mode !== 'read';
    return { settings: edits ? settings : { ...settings, mode: 'read' }, edits };
  }

  /** Returns the project agents that the resolved steps use, sorted by id. */
  getAgents(): AgentSettings[] {
    const used = [...this.#runConfigs.values()].flatMap(({ agent }) => (agent ? [[agent.id, agent] as const] : []));
    return [...new Map(used).values()].toSorted((a, b) => (a.id < b.id ? -1 : 1));
  }
}
