import type { Command } from 'commander';
import { parseChoice, parsePositiveNumber, parsePositiveInteger } from '../../app/parse-values.ts';
import { type Tier, TIERS } from '../../contracts/selection.ts';
import { type Effort, EFFORTS } from '../../contracts/effort.ts';
import { type Mode, MODES } from '../../contracts/mode.ts';
import type { Cli } from '../cli.ts';

/** The options that describe a run. `run`, `context` and the chat all take them. */
export interface RunOptions {
  thread?: string;
  continue?: boolean;
  agent?: string;
  model?: string;
  mode?: Mode;
  effort?: Effort;
  tier?: Tier;
  worktree?: boolean;
  skill?: string[];
  set?: string[];
  fit?: boolean;
  pin?: string[];
  suggest?: boolean;
  attach?: string[];
  budget?: number;
  maxSteps?: number;
  maxCost?: number;
  timeout?: number;
  strict?: boolean;
}

/** What `run --json` prints beside an error when no run was admitted. */
export const UNADMITTED_RUN_FIELDS = {
  thread: null,
  run: null,
  status: 'failed',
  text: '',
  waybill: null,
  usage: null,
  evidence: null,
};

export function addRunOptions(command: Command): Command {
  return command
    .option('--thread <id>', 'continue this thread')
    .option('--continue', "continue this checkout's latest thread")
    .option('--agent <name>', 'an agent of the project, or a runner such as codex')
    .option('--model <route/model>', "the model, or another runner's own model name")
    .option('--mode <mode>', `what the agent may do without approval: ${MODES.join(', ')}`, (rawValue) =>
      parseChoice('mode', rawValue, MODES),
    )
    .option(
      '--effort <level>',
      'the reasoning effort: low, medium, high, or another level that the model supports',
      (rawValue) => parseChoice('effort', rawValue, EFFORTS),
    )
    .option('--tier <tier>', `the view of tracked files: ${TIERS.join(', ')}`, (rawValue) =>
      parseChoice('tier', rawValue, TIERS),
    )
    .option('--worktree', 'work in a new worktree at HEAD')
    .option('--skill <id>', 'use a skill for this run', collectValues)
    .option('--pin <selector>', 'pin for this thread', collectValues)
    .option('--suggest', 'pin the best files for the message to this thread')
    .option('--attach <file>', 'attach a file to this message', collectValues)
    .option('--budget <tokens>', 'the maximum context size in tokens', parseBudget)
    .option('--set <name>', 'pin a saved set for this thread', collectValues)
    .option('--fit', 'reduce the views of the least relevant pins until they fit the budget')
    .option('--max-steps <n>', 'stop after this many model requests', (rawValue) =>
      parsePositiveInteger('--max-steps', rawValue),
    )
    .option('--max-cost <usd>', 'stop when the run reaches this cost', (rawValue) =>
      parsePositiveNumber('--max-cost', rawValue),
    )
    .option('--timeout <seconds>', 'stop the run after this many seconds', (rawValue) =>
      parsePositiveNumber('--timeout', rawValue),
    )
    .option('--strict', 'exit with 3 on a blocker, or if any selected item is omitted');
}

export function collectValues(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

export function parseBudget(rawValue: string): number {
  return parsePositiveInteger('--budget', rawValue);
}

export function parseView(rawValue: string): Tier {
  return parseChoice('view', rawValue, TIERS);
}

type CommandHandler = (cli: Cli, ...args: never[]) => unknown;

/** Creates an action that loads a module and calls its export `name` with the command's arguments, then its options. */
export function createLazyAction<Name extends string>(
  cli: Cli,
  importModule: () => Promise<Record<NoInfer<Name>, CommandHandler>>,
  name: Name,
): (...args: unknown[]) => Promise<void> {
  return async (...args) => void (await (await importModule())[name](cli, ...(args as never[])));
}
