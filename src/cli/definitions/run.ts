import type { Command } from 'commander';
import { createUsageError } from '../../contracts/errors.ts';
import type { Cli } from '../cli.ts';
import { createLazyAction, UNADMITTED_RUN_FIELDS, addRunOptions } from './shared.ts';

export function defineRunCommands(program: Command, cli: Cli): void {
  const importInbox = () => import('../commands/threads/inbox.ts');
  program.commandsGroup('Work:');
  addRunOptions(program.command('chat', { isDefault: true }).allowExcessArguments())
    .description('Chat in the terminal; the default')
    .action(createLazyAction(cli, () => import('../commands/threads/chat.ts'), 'handleChat'));
  // Invalid options throw before the action runs, so set the `--json` failure fields here.
  program.hook('preSubcommand', (_, command) => {
    if (command.name() === 'run') cli.failureFields = UNADMITTED_RUN_FIELDS;
  });
  addRunOptions(program.command('run <prompt>'))
    .description('Run one message; - reads it from standard input')
    .action(createLazyAction(cli, () => import('../commands/threads/run.ts'), 'handleRun'));
  program
    .command('ui')
    .description('Open the workbench in a browser')
    .option('--port <n>', 'the port on 127.0.0.1; 0 selects a free port (default: 8091)', parsePort)
    .option('--no-open', 'only print the sign-in link')
    .action(createLazyAction(cli, () => import('../commands/project/ui.ts'), 'handleUi'));
  program
    .command('inbox')
    .description('List pending approvals and failures')
    .action(createLazyAction(cli, importInbox, 'handleInbox'));
  program
    .command('approve <id>')
    .description('Show an approval, and ask whether to grant it')
    .action(createLazyAction(cli, importInbox, 'handleApprove'));
  program
    .command('deny <id>')
    .description('Deny an approval')
    .option('--reason <text>', 'tell the model why, or what to do instead')
    .action(createLazyAction(cli, importInbox, 'handleDeny'));
  program
    .command('jobs [id]')
    .description("List the agent's running commands, or print the output of one")
    .option('--thread <id>', 'list every command of this thread')
    .option('--stop', 'stop the command')
    .action(createLazyAction(cli, () => import('../commands/threads/jobs.ts'), 'handleJobs'));
}

function parsePort(rawValue: string): number {
  if (/^\d{1,5}$/.test(rawValue) && Number(rawValue) <= 65_535) return Number(rawValue);
  throw createUsageError('bad_value', `--port must be a number from 0 to 65535, not "${rawValue}".`);
}
