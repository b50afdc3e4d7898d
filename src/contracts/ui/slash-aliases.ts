import { isCommandLine } from './git-actions.ts';
import { isSlashCommandName, parseSlashCommandName, type SlashCommandName } from './slash.ts';

/** The command names of other agents, each mapped to the equivalent Waybill command. */
export const COMMAND_ALIASES: ReadonlyMap<string, SlashCommandName | 'exit'> = new Map([
  ['clear', 'new'],
  ['resume', 'threads'],
  ['add', 'pin'],
  ['models', 'model'],
  ['approvals', 'mode'],
  ['permissions', 'mode'],
  ['quit', 'exit'],
]);

/** Replaces an alias at the start of `input` with the name of its command. */
export function resolveCommandAlias(input: string): string {
  const name = COMMAND_ALIASES.get(parseSlashCommandName(input) ?? '');
  return name ? input.replace(/^\s*\S+/, `/${name}`) : input;
}

/** Returns whether `input` is a built-in slash command or `!COMMAND`. Neither is sent to a model. */
export function isCommandInput(input: string): boolean {
  return isSlashCommandName(parseSlashCommandName(input)) || isCommandLine(input);
}
