import type { Command } from 'commander';
import { parsePositiveInteger } from '../../app/parse-values.ts';
import type { Cli } from '../cli.ts';
import { collectValues, createLazyAction, parseBudget, parseView, addRunOptions } from './shared.ts';

export function defineContextCommands(program: Command, cli: Cli): void {
  const importPins = () => import('../commands/context/pins.ts');
  const importTrack = () => import('../commands/context/track.ts');
  program.commandsGroup('Context:');
  program
    .command('suggest <query...>')
    .description('Rank the files for a task; - reads the query from standard input')
    .option('--limit <n>', 'the number of files (default: 10)', (rawValue) => parsePositiveInteger('--limit', rawValue))
    .option('--in <directory>', 'only files in this directory')
    .option('--pin', 'pin the best files, in views that fit the budget')
    .option('--thread <id>', "search this thread's workspace, and pin for it")
    .action(createLazyAction(cli, () => import('../commands/context/suggest.ts'), 'handleSuggest'));
  program
    .command('pin [selector...]')
    .description('Pin files, directories, globs, path:10-40 or path#Symbol; or list the pins')
    .option('--view <view>', 'full (the default), skeleton or outline', parseView)
    .option('--note <text>', 'pin a note')
    .option('--set <name>', 'pin a saved set', collectValues)
    .option('--save <name>', 'save the pins as .waybill/sets/NAME.toml')
    .option('--fit', 'reduce the views of the least relevant pins until they fit the budget')
    .option('--budget <tokens>', 'the budget for --fit', parseBudget)
    .option('--thread <id>', 'for this thread, not the whole project')
    .action(createLazyAction(cli, importPins, 'handlePin'));
  program
    .command('drop [selector...]')
    .description('Stop sending files or notes')
    .option('--all', 'drop every pin and note')
    .option('--thread <id>', 'for this thread, not the whole project')
    .action(createLazyAction(cli, importPins, 'handleDrop'));
  program
    .command('track <path...>')
    .description('Add to the tracked files that the team shares')
    .option('--force-full', 'send the full file in every tier')
    .option('--no-force-full', "send in the tier's view")
    .option('--auto-aggregate', 'send with every run')
    .option('--no-auto-aggregate', 'send only when pinned, attached or injected')
    .action(createLazyAction(cli, importTrack, 'handleTrack'));
  program
    .command('untrack <path...>')
    .description('Remove from the tracked files')
    .action(createLazyAction(cli, importTrack, 'handleUntrack'));
  program
    .command('allow <path>')
    .description('Allow sending a file despite the credentials found in it')
    .option('--revoke', 'withhold the file again')
    .action(createLazyAction(cli, () => import('../commands/context/allow.ts'), 'handleAllow'));
  addRunOptions(program.command('context'))
    .description('Show the waybill of the next run, or of an earlier one')
    .option('--draft <text>', 'include the files that this message mentions')
    .option('--last', 'the last admitted run')
    .option('--run <id-or-number>', 'an admitted run')
    .option('--request <number>', "one of that run's requests, instead of its last")
    .option('--all', 'list every item, without a limit')
    .option(
      '--show [path]',
      "print the content of an item, of a file that was read, of a tool result ('#ID'), or of all items",
    )
    .option('--patch', 'with --show, print the patch that is sent for the item')
    .action(createLazyAction(cli, () => import('../commands/context/context.ts'), 'handleContext'));
  program
    .command('pack [selector...]')
    .description('Print the selection, or only these selectors, as text to paste')
    .option('--view <view>', 'full, skeleton or outline', parseView)
    .option('-o, --output <file>', 'write to a file')
    .option('--force', 'replace a file that is not an earlier pack')
    .option('--copy', 'copy to the clipboard')
    .option('--set <name>', 'pack a saved pin set', collectValues)
    .option('--fit', "reduce views until the pack fits --budget, or the project's budget")
    .option('--budget <tokens>', 'fail if the pack exceeds this many tokens', parseBudget)
    .option('--strict', 'exit with 3 if any selected item is omitted')
    .action(createLazyAction(cli, () => import('../commands/context/pack.ts'), 'handlePack'));
  program
    .command('ignored [directory]')
    .description('List the paths that directories and globs skip, with the matching ignore rule')
    .action(createLazyAction(cli, () => import('../commands/context/ignored.ts'), 'handleIgnored'));
  program
    .command('instructions')
    .description('Show which agent loads which instruction file')
    .option('--agent <name>', 'only this agent')
    .action(createLazyAction(cli, () => import('../commands/context/instructions.ts'), 'handleInstructions'));
}
