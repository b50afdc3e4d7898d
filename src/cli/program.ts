import { Command } from 'commander';
import { VERSION } from '../util/installation.ts';
import type { Cli } from './cli.ts';
import { defineAutomationCommands } from './definitions/automation.ts';
import { defineContextCommands } from './definitions/context.ts';
import { defineRunCommands } from './definitions/run.ts';
import { defineSetupCommands } from './definitions/setup.ts';
import { defineThreadCommands } from './definitions/thread.ts';
import { expandThreadPrefixes } from './definitions/thread-prefix.ts';

/**
 * Defines the commands, with their options and help, stopping after the group that contains `requestedCommand`. Each
 * command's code is loaded only when it runs.
 */
export function buildProgram(cli: Cli, requestedCommand?: string): Command {
  const program = new Command('waybill')
    .description('A local workbench for coding agents. With no command, it opens the terminal chat.')
    .version(VERSION, '--version', 'print the version')
    .option('-C <dir>', 'act as if started in this directory')
    .option('--json', 'print one JSON value and nothing else')
    .on('option:C', (directory: string) => (cli.directory = directory))
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .hook('preAction', (_, command) => expandThreadPrefixes(cli, command))
    .helpCommand(true)
    .exitOverride();
  for (const defineCommands of [
    defineRunCommands,
    defineContextCommands,
    defineThreadCommands,
    defineAutomationCommands,
    defineSetupCommands,
  ]) {
    defineCommands(program, cli);
    if (program.commands.some((command) => command.name() === requestedCommand)) break;
  }
  return program;
}
