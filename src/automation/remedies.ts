import type { Problem } from '../contracts/errors.ts';
import { TRUST_REMEDY } from '../runs/project-commands.ts';

const formatRaiseLimitRemedy = (key: string): string => `Use an agent whose file sets a higher limits.${key}.`;
const NO_COST_LIMIT_REMEDY = "In the agent's file, set limits.steps or limits.timeout_s in place of limits.cost_usd.";
const REDUCE_CONTEXT_REMEDY = 'Give it fewer files, a smaller tier, or a model with a larger window.';
const CHANGE_MODE_REMEDY = 'Choose another mode or agent in the definition.';

const REMEDIES: Record<string, string> = {
  step_limit: formatRaiseLimitRemedy('steps'),
  cost_limit: formatRaiseLimitRemedy('cost_usd'),
  timeout: formatRaiseLimitRemedy('timeout_s'),
  cost_unknown: NO_COST_LIMIT_REMEDY,
  limit_unsupported: NO_COST_LIMIT_REMEDY,
  unknown_price: "Add it to the route's prices in config.toml, or take limits.cost_usd out of the agent's file.",
  context_overflow: REDUCE_CONTEXT_REMEDY,
  prompt_too_large: REDUCE_CONTEXT_REMEDY,
  mode_unsupported: CHANGE_MODE_REMEDY,
  mode_not_kept: CHANGE_MODE_REMEDY,
  approval_needed: 'Start it where you can answer, allow it with mode = "auto", or add a command to allow_commands.',
  untrusted: TRUST_REMEDY,
};

/**
 * Replaces the remedy of `problem`. A run's remedies refer to flags and follow-up messages, but an automation is
 * configured in a file.
 */
export function withAutomationRemedy(problem: Problem): Problem {
  return { ...problem, remedy: REMEDIES[problem.code] ?? problem.remedy };
}
