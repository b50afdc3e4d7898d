import { EFFORTS } from '../effort.ts';

export interface SlashCommand {
  usage: string;
  summary: string;
  /** The completion source for its arguments. */
  completions?: 'paths' | 'skills' | 'agents' | 'threads' | readonly string[];
  /** A flag that ends in `=` takes a value. */
  flags?: readonly string[];
}

/** The slash commands, the same in the terminal and on the web. */
export const SLASH_COMMANDS = {
  pin: {
    usage: '[SELECTOR...] [--view V] [--set NAME] [--save NAME] [--fit] [--project]',
    summary: 'Pin files for every run, or list the pins',
    completions: 'paths',
    flags: ['view=', 'set=', 'save=', 'fit', 'project'],
  },
  fit: {
    usage: '[TEXT] [--project]',
    summary: 'Reduce the views of the least relevant pins until they fit the budget',
    flags: ['project'],
  },
  drop: {
    usage: 'SELECTOR... | --all [--project]',
    summary: 'Stop sending a file or a note',
    completions: 'paths',
    flags: ['all', 'project'],
  },
  suggest: { usage: '[TEXT]', summary: 'Pin the best files for a task, or for the last message' },
  note: { usage: '[--project] TEXT', summary: 'Pin a note' },
  inject: { usage: 'PATH...', summary: 'Add the current content of a file to the discussion', completions: 'paths' },
  attach: { usage: '[PATH...]', summary: 'Attach files to the next message, or clear them', completions: 'paths' },
  context: {
    usage: '[--show [PATH]] [--last] [--all]',
    summary: 'Show the last waybill and the next one',
    completions: 'paths',
    flags: ['show', 'last', 'all'],
  },
  instructions: { usage: '[AGENT]', summary: 'Show which agent loads which instruction file' },
  skill: { usage: '[NAME]', summary: 'Use a skill for the next run, or list them', completions: 'skills' },
  compact: { usage: '', summary: 'Replace the discussion with a summary' },
  forget: { usage: '', summary: 'Clear the discussion, and keep pins, notes, rules and injections' },
  remove: { usage: '[ID...]', summary: 'Remove messages from the conversation, or list their ids' },
  undo: {
    usage: '[RUN] [--all] [--ask]',
    summary: "Undo the last run's edits and messages, or the last /forget or /remove",
    flags: ['all', 'ask'],
  },
  redo: { usage: '[RUN]', summary: 'Revert the last undo' },
  diff: { usage: '[RUN]', summary: 'Show what the thread, or one run, changed' },
  retry: { usage: '[RUN]', summary: 'Send the last message again' },
  readmit: { usage: '[RUN]', summary: 'Update queued runs with the current content of their files' },
  fork: { usage: '[RUN]', summary: 'Continue in a copy of this thread' },
  new: { usage: '', summary: 'Start a new thread' },
  threads: {
    usage: '[ID | TEXT] [--automations]',
    summary: 'List or search threads, or switch to one',
    completions: 'threads',
    flags: ['search', 'automations'],
  },
  review: {
    usage: '[BRANCH | COMMIT] [--focus TEXT]',
    summary: 'Review the uncommitted changes, a branch or a commit',
  },
  commit: { usage: '[PATH...] [--message TEXT]', summary: 'Choose files and commit them', completions: 'paths' },
  worktree: { usage: '', summary: 'Move this thread into a new worktree' },
  apply: { usage: '[--ignored]', summary: "Merge the worktree's changes into your checkout", flags: ['ignored'] },
  discard: { usage: '[--yes]', summary: 'Remove the worktree', flags: ['yes'] },
  model: { usage: '[ROUTE/MODEL]', summary: "Show or set this thread's model" },
  agent: { usage: '[NAME]', summary: "Show or set this thread's agent or runner", completions: 'agents' },
  mode: {
    usage: '[MODE]',
    summary: 'Show or set what the agent may do without approval',
    completions: ['read', 'ask', 'edit', 'auto'],
  },
  effort: { usage: '[LEVEL]', summary: 'Show or set the reasoning effort', completions: [...EFFORTS, 'default'] },
  tier: {
    usage: '[TIER]',
    summary: 'Show or set the view of tracked files',
    completions: ['full', 'skeleton', 'outline'],
  },
  budget: { usage: '[TOKENS]', summary: 'Show or set the maximum context size in tokens' },
  jobs: {
    usage: '[ID] [--stop]',
    summary: "List the agent's background commands, or read or stop one",
    flags: ['stop'],
  },
  cost: { usage: '[RUN]', summary: 'Show the cost of each run and of the thread' },
  help: { usage: '', summary: 'List these commands' },
} as const satisfies Record<string, SlashCommand>;

export type SlashCommandName = keyof typeof SLASH_COMMANDS;

/**
 * Returns the command name that `draft` starts with, whether or not it is known. A path such as `/usr/bin` is not a
 * command.
 */
export function parseSlashCommandName(draft: string): string | undefined {
  return /^\s*\/([\p{L}\p{N}][\p{L}\p{N}_.:-]*)(?=\s|$)/u.exec(draft)?.[1]?.toLowerCase();
}

export function isSlashCommandName(name: string | undefined): name is SlashCommandName {
  return name !== undefined && Object.hasOwn(SLASH_COMMANDS, name);
}
