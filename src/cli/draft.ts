import { resolveAttachment } from '../app/context/attachments.ts';
import { requireLatestThread } from '../app/project/location.ts';
import type { PromptDraft } from '../contracts/admission.ts';
import { createUsageError } from '../contracts/errors.ts';
import type { Cli } from './cli.ts';
import type { RunOptions } from './definitions/shared.ts';

/** Builds a draft from a command's options. Without an interactive terminal, approvals are denied. */
export function buildDraft(cli: Cli, options: RunOptions): Omit<PromptDraft, 'prompt'> {
  const { agent, model, mode, tier, budget } = options;
  if (options.continue && options.thread) throw createUsageError('bad_usage', 'Use --continue or --thread, not both.');
  return {
    thread: options.continue ? requireLatestThread(cli.app, cli.location).id : options.thread,
    settings: { agent, model, mode, effort: options.effort, tier, budget },
    attachments: options.attach?.map((rawPath) => resolveAttachment(cli.location, rawPath)),
    sets: options.set,
    fit: options.fit,
    skills: options.skill,
    pins: options.pin,
    suggest: options.suggest,
    worktree: options.worktree,
    limits: { steps: options.maxSteps, cost_usd: options.maxCost, timeout_s: options.timeout },
    approvals: cli.isInteractive ? 'wait' : 'deny',
    strict: options.strict,
  };
}
