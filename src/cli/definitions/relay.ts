import type { Command } from 'commander';
import { parseTimestamp, parseChoice, parseRevision, parsePositiveInteger } from '../../app/parse-values.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { THREAD_SOURCES } from '../../contracts/relay.ts';
import type { Cli } from '../cli.ts';
import { collectValues, createLazyAction } from './shared.ts';

/** Defines the relay subcommands of `waybill thread`. */
export function defineRelayCommands(thread: Command, cli: Cli): void {
  const importRelay = () => import('../commands/threads/relay.ts');
  const importRelaySend = () => import('../commands/threads/relay-send.ts');
  const defineCommand = (usage: string, description: string): Command =>
    thread
      .command(usage)
      .description(description)
      .option('--source <kind>', `the kind of runner: ${THREAD_SOURCES.join(', ')}`, (rawValue) =>
        parseChoice('source', rawValue, THREAD_SOURCES),
      );
  const addPaginationOptions = (command: Command): Command =>
    command
      .option(
        '--limit <n>',
        `the size of a page: ${LIMITS.relayDefaultPageSize}, at most ${LIMITS.relayMaxPageSize}`,
        (rawValue) => parsePositiveInteger('--limit', rawValue),
      )
      .option('--cursor <cursor>', 'continue from an earlier page');

  addPaginationOptions(defineCommand('list', "List the project's threads, newest first"))
    .option('--search <text>', 'only threads whose title or one message has all these words')
    .option('--automations', 'the threads of workflows, schedules and evaluations')
    .action(createLazyAction(cli, importRelay, 'handleThreadList'));
  addPaginationOptions(defineCommand('read <id>', "Read a thread's latest messages, redacted")).action(
    createLazyAction(cli, importRelay, 'handleThreadRead'),
  );
  defineCommand('status <id>', "Show a thread's revision and active run").action(
    createLazyAction(cli, importRelay, 'handleThreadStatus'),
  );
  defineCommand('send <id>', 'Deliver one message to a thread, exactly once')
    .requiredOption('--text <text>', 'the message')
    .option('--dry-run', 'only show what would be delivered')
    .option('--expected-revision <n>', 'fail if the thread is at another revision', (rawValue) =>
      parseRevision('--expected-revision', rawValue),
    )
    .option('--idempotency-key <key>', 'a retry with the same key does not deliver again')
    .option('--expires-at <time>', 'refuse after this RFC 3339 time', (rawValue) =>
      parseTimestamp('--expires-at', rawValue),
    )
    .option('--steer <run-id>', 'add the message to this active run')
    .option('--attach <file>', 'attach a file to the message', collectValues)
    .option('--no-wait', 'execute the run in a background process')
    .action(createLazyAction(cli, importRelaySend, 'handleThreadSend'));
  thread.command('drain <id>', { hidden: true }).action(createLazyAction(cli, importRelaySend, 'handleThreadDrain'));
}
