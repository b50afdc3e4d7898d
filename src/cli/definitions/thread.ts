import type { Command } from 'commander';
import { parsePositiveNumber } from '../../app/parse-values.ts';
import type { Cli } from '../cli.ts';
import { defineRelayCommands } from './relay.ts';
import { createLazyAction } from './shared.ts';

const RUN_OPTION = '--run <id-or-number>';

export function defineThreadCommands(program: Command, cli: Cli): void {
  const thread = program.command('thread').helpGroup('Work:').description('List, read, message and manage threads');
  const defineCommand = (
    usage: string,
    description: string,
    name: keyof typeof import('../commands/threads/thread.ts'),
  ): Command =>
    thread
      .command(usage)
      .description(description)
      .action(createLazyAction(cli, () => import('../commands/threads/thread.ts'), name));

  defineRelayCommands(thread, cli);
  defineCommand('runs <id>', "List a thread's runs, with their cost", 'handleThreadRuns');
  defineCommand('inject <id> <path...>', 'Add the current content of files to the discussion', 'handleThreadInject');
  defineCommand('compact <id>', 'Replace the discussion with a summary', 'handleThreadCompact');
  defineCommand(
    'forget <id>',
    'Clear the discussion, and keep pins, notes, rules and injections',
    'handleThreadForget',
  );
  defineCommand('remove <id> <message...>', 'Remove messages from the conversation', 'handleThreadRemove');
  defineCommand('fork <id>', 'Copy a thread', 'handleThreadFork').option(RUN_OPTION, 'only up to the end of this run');
  defineCommand('cancel <id>', 'Stop the active run and the queued ones', 'handleThreadCancel').option(
    RUN_OPTION,
    'only this run',
  );
  defineCommand('retry <id>', 'Send the last message again', 'handleThreadRetry').option(
    RUN_OPTION,
    "this run's message",
  );
  defineCommand('diff <id>', 'Show what the thread changed', 'handleThreadDiff').option(RUN_OPTION, 'only this run');
  defineCommand('undo <id>', "Undo the last run's edits and messages", 'handleThreadUndo')
    .option('--all', 'also restore what changed while commands ran')
    .option(RUN_OPTION, 'a compaction, or a run that was undone without --all');
  defineCommand('redo <id>', 'Revert the last undo', 'handleThreadRedo').option(RUN_OPTION, 'this run');
  defineCommand('apply <id>', "Merge the thread's worktree into your checkout", 'handleThreadApply').option(
    '--ignored',
    'also copy the new files that git ignores',
  );
  defineCommand('discard <id>', "Remove the thread's worktree", 'handleThreadDiscard').option(
    '--yes',
    'even with unapplied changes',
  );
  defineCommand('export <id>', 'Print a thread as Markdown, or as JSON', 'handleThreadExport')
    .option('-o, --output <file>', 'write to a file')
    .option('--force', 'replace a file that is not an earlier export');
  defineCommand('delete <id>', 'Delete a thread and its stored file bodies', 'handleThreadDelete').option(
    '--yes',
    'even with unapplied changes',
  );
  defineCommand('prune', 'Delete the threads of finished automations', 'handleThreadPrune')
    .option('--older-than <days>', 'only those last updated this many days ago, or earlier', (rawValue) =>
      parsePositiveNumber('--older-than', rawValue),
    )
    .option('--dry-run', 'only show what would be deleted');
}
