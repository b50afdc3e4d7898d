import type { Command } from 'commander';
import type { Cli } from '../cli.ts';

/** Replaces a thread id prefix, in `--thread` or as the `<id>` of a `thread` subcommand, with the whole id. */
export async function expandThreadPrefixes(cli: Cli, command: Command): Promise<void> {
  const hasIdArgument = command.parent?.name() === 'thread' && command.registeredArguments[0]?.name() === 'id';
  const rawId: unknown = hasIdArgument ? command.processedArgs[0] : command.getOptionValue('thread');
  if (typeof rawId !== 'string' || !/^t[0-9a-f]{0,11}$/.test(rawId)) return;
  const { expandStoredThreadId } = await import('../../app/threads/thread-prefix.ts');
  const id = await expandStoredThreadId(cli.env, cli.resolvePath('.'), rawId);
  if (hasIdArgument) command.processedArgs[0] = id;
  else command.setOptionValue('thread', id);
}
