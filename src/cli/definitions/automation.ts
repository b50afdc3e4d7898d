import type { Command } from 'commander';
import type { Cli } from '../cli.ts';
import { collectValues, createLazyAction } from './shared.ts';

export function defineAutomationCommands(program: Command, cli: Cli): void {
  const importAutomation = () => import('../commands/automation/automation.ts');
  const importSchedule = () => import('../commands/automation/schedule.ts');
  const noWaitHelp = 'exit when only approvals are pending; `schedule tick` or `ui` resumes the run';
  program.commandsGroup('Automations:');

  const workflow = program.command('workflow').description("Run the project's workflows");
  workflow
    .command('run <name>')
    .description('Run a workflow to completion')
    .option('--input <name=text>', 'set an input', collectValues)
    .option('--resume <run>', 'resume this run instead of starting one')
    .option('--no-wait', noWaitHelp)
    .action(createLazyAction(cli, importAutomation, 'handleWorkflowRun'));
  workflow
    .command('list')
    .description('List workflows, and their latest runs')
    .action(createLazyAction(cli, importAutomation, 'handleWorkflowList'));

  const evaluation = program.command('eval').description("Run the project's evaluations");
  evaluation
    .command('run <name>')
    .description('Run an evaluation, and exit with 1 if a case fails')
    .option('--agent <name>', 'compare this agent, instead of those in the file', collectValues)
    .option('--model <route/model>', 'compare this model, instead of those in the file', collectValues)
    .option('--waybill-only', 'run only the checks that need no model')
    .action(createLazyAction(cli, importAutomation, 'handleEvaluationRun'));
  evaluation
    .command('list')
    .description('List evaluations, and their latest runs')
    .action(createLazyAction(cli, importAutomation, 'handleEvaluationList'));

  for (const parent of [workflow, evaluation]) {
    parent
      .command('status <run>')
      .description("Show a run's progress")
      .action(createLazyAction(cli, importAutomation, 'handleAutomationStatus'));
    parent
      .command('resume <run>')
      .description('Resume a run, without repeating its completed steps')
      .option('--no-wait', noWaitHelp)
      .action(createLazyAction(cli, importAutomation, 'handleAutomationResume'));
    parent
      .command('cancel <run>')
      .description('Cancel a run')
      .action(createLazyAction(cli, importAutomation, 'handleAutomationCancel'));
  }

  const schedule = program.command('schedule').description('Start agents, workflows and evaluations on a schedule');
  schedule
    .command('list')
    .description('List schedules, with their next and last run times')
    .action(createLazyAction(cli, importSchedule, 'handleScheduleList'));
  schedule
    .command('enable <name>')
    .description('Enable a schedule until it or its target changes')
    .action(createLazyAction(cli, importSchedule, 'handleScheduleEnable'));
  schedule
    .command('disable <name>')
    .description('Disable a schedule')
    .option('--project <id>', 'in another project, such as one whose directory no longer exists')
    .action(createLazyAction(cli, importSchedule, 'handleScheduleDisable'));
  schedule
    .command('tick')
    .description('Run the due schedules of every project, and resume interrupted runs; for cron')
    .action(createLazyAction(cli, importSchedule, 'handleScheduleTick'));

  program
    .command('schema <name>')
    .description('Print the JSON Schema of a file format, or the format names with "list"')
    .option('--output <path>', 'write it to this file')
    .option('--force', 'replace a file that is not an earlier schema')
    .action(createLazyAction(cli, () => import('../commands/project/schema.ts'), 'handleSchema'));
}
