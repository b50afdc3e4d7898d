import { type CommandRecord, formatAccess, formatCommandStatus } from '../../contracts/commands.ts';
import { escapeSingleLine } from '../../contracts/text/escape.ts';
import {
  finishOrphanedCommands,
  readStoredOutput,
  requireCommand,
  stopCommand,
} from '../../tools/commands/command-records.ts';
import type { App } from '../app.ts';
import { formatTable } from '../format/table.ts';
import type { ProjectLocation } from '../project/location.ts';

export interface CommandOutput {
  command: CommandRecord;
  output: string;
  /** The ID of the last event that `output` reflects. Later `output` events of the command continue it. */
  event: number;
}

/** Returns every command of `thread`, or without one, the project's running commands. */
export function listCommands(app: App, location: ProjectLocation, thread?: string): CommandRecord[] {
  finishOrphanedCommands(app.store);
  const commands = thread ? app.store.commands.listByThread(thread) : app.store.commands.listRunning();
  return commands.filter((command) => isInProject(app, location, command));
}

export function readCommandOutput(app: App, location: ProjectLocation, id: string): CommandOutput {
  return app.store.db.transaction(() => {
    const command = requireCommand(app.store, id, (candidate) => isInProject(app, location, candidate));
    return { command, output: readStoredOutput(app.store, command), event: app.events.getLastId() };
  });
}

/** Stops the command `id`, whichever Waybill process started it. */
export function stopProjectCommand(app: App, location: ProjectLocation, id: string): Promise<CommandRecord> {
  return stopCommand(
    app.store,
    requireCommand(app.store, id, (command) => isInProject(app, location, command)),
  );
}

export function formatCommands(commands: CommandRecord[]): string[] {
  if (commands.length === 0) return ['No commands.'];
  const rows = commands.map((command) => [
    command.id,
    command.thread,
    formatAccess(command.access),
    formatCommandStatus(command) + (command.background ? ', background' : ''),
    escapeSingleLine(command.title),
  ]);
  return formatTable([['ID', 'THREAD', 'LEVEL', 'STATUS', 'COMMAND'], ...rows]);
}

function isInProject(app: App, location: ProjectLocation, command: CommandRecord): boolean {
  return app.store.threads.require(command.thread).project === location.project.id;
}
