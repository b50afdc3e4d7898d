import type { Command } from 'commander';
import type { Cli } from '../cli.ts';
import { createLazyAction } from './shared.ts';

export function defineSetupCommands(program: Command, cli: Cli): void {
  const importModel = () => import('../commands/project/model.ts');
  const importProject = () => import('../commands/project/project.ts');
  const importRoute = () => import('../commands/project/route.ts');
  const importState = () => import('../commands/project/state.ts');
  program.commandsGroup('Set-up:');
  program
    .command('doctor')
    .description('Check Node, git, the store, the config, routes and runners')
    .action(createLazyAction(cli, () => import('../commands/project/doctor.ts'), 'handleDoctor'));
  const route = program.command('route').description('List routes, and start or stop a managed one');
  route
    .command('list')
    .description('List the routes, and whether each can be used')
    .action(createLazyAction(cli, importRoute, 'handleRouteList'));
  route
    .command('start <name>')
    .description("Start a managed route's server")
    .action(createLazyAction(cli, importRoute, 'handleRouteStart'));
  route
    .command('stop <name>')
    .description('Stop the server that Waybill started for a route')
    .action(createLazyAction(cli, importRoute, 'handleRouteStop'));
  const state = program.command('state').description('Back up and restore threads, config and personal instructions');
  state
    .command('backup <file>')
    .description('Write a backup, even while Waybill is running')
    .action(createLazyAction(cli, importState, 'handleStateBackup'));
  state
    .command('verify <file>')
    .description('Verify the integrity of a backup')
    .action(createLazyAction(cli, importState, 'handleStateVerify'));
  state
    .command('restore <file>')
    .description('Restore a backup')
    .option('--replace', 'replace existing state, and keep a copy of it')
    .action(createLazyAction(cli, importState, 'handleStateRestore'));
  program
    .command('evidence')
    .description('Write a content-free report on one project')
    .command('report')
    .description('Write counts, outcomes, durations and token usage to a local file')
    .requiredOption('--output <file>', 'the file to write')
    .option('--force', 'replace a file that is not an earlier report')
    .option('--project <id>', 'report on this project instead of the current one')
    .action(createLazyAction(cli, () => import('../commands/project/evidence.ts'), 'handleEvidenceReport'));
  const model = program.command('model').description('List models, or choose the default');
  model
    .command('list')
    .description('List the models of each route')
    .action(createLazyAction(cli, importModel, 'handleModelList'));
  model
    .command('use <name>')
    .description('Make ROUTE/MODEL the default')
    .action(createLazyAction(cli, importModel, 'handleModelUse'));
  program
    .command('project')
    .description('List projects')
    .command('list')
    .description('List the known projects')
    .action(createLazyAction(cli, importProject, 'handleProjectList'));
  program
    .command('acp')
    .description('Serve Waybill to an editor as an ACP agent, on standard input and output')
    .action(createLazyAction(cli, () => import('../commands/project/acp.ts'), 'handleAcp'));
  const importMcpServers = () => import('../commands/project/mcp-servers.ts');
  const mcp = program
    .command('mcp')
    .description('Serve the thread tools and composed context to an MCP client, or manage your MCP servers')
    .option('--threads-only', 'offer only the four thread tools')
    .action(createLazyAction(cli, () => import('../commands/project/mcp.ts'), 'handleMcp'));
  mcp
    .command('list')
    .description('List the MCP servers whose tools are available to the agent')
    .action(createLazyAction(cli, importMcpServers, 'handleMcpList'));
  mcp
    .command('login <name>')
    .description('Sign in to an MCP server with OAuth')
    .option('--no-open', 'only print the link')
    .action(createLazyAction(cli, importMcpServers, 'handleMcpLogin'));
  mcp
    .command('logout <name>')
    .description("Delete an MCP server's stored tokens")
    .action(createLazyAction(cli, importMcpServers, 'handleMcpLogout'));
  program
    .command('trust')
    .description("Review and allow the project's commands, servers and modes")
    .option('--yes', 'skip the confirmation; for CI')
    .option('--revoke', 'revoke all trust')
    .action(createLazyAction(cli, importProject, 'handleTrust'));
}
