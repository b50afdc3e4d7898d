import type { CommandRecord } from '../../contracts/commands.ts';
import { createOperationError } from '../../contracts/errors.ts';
import { readLinuxProcessInfo } from '../../process/process-tree.ts';
import { isProcessAlive } from '../../process/spawn.ts';
import type { Store } from '../../store/store.ts';
import { waitUntil } from '../../util/wait.ts';

/** Longer than the grace period between SIGTERM and SIGKILL. */
const STOP_TIMEOUT_MS = 10_000;

/** Identifies a process by its ID and, on Linux, its start time, so that a reused ID does not match. */
export function formatCommandOwner(pid: number): string {
  return `${pid}:${readLinuxProcessInfo(pid)?.started ?? ''}`;
}

/** Marks the commands whose Waybill process has died as stopped, and keeps the output that they had streamed. */
export function finishOrphanedCommands(store: Store): void {
  for (const command of store.commands.listRunning()) {
    const owner = store.commands.getOwner(command.id) ?? '';
    const pid = Number.parseInt(owner);
    if (isProcessAlive(pid) && formatCommandOwner(pid) === owner) continue;
    store.db.transaction(() => {
      if (store.commands.get(command.id)?.status !== 'running') return;
      const output = store.bodies.put(command.thread, store.commands.getStreamedOutput(command));
      store.commands.finish({ ...command, status: 'stopped', output, ended_at: store.now() });
    });
  }
}

/** Returns the command `id`. Throws if it does not exist or `isVisible` rejects it. */
export function requireCommand(
  store: Store,
  id: string,
  isVisible: (command: CommandRecord) => boolean,
): CommandRecord {
  finishOrphanedCommands(store);
  const command = store.commands.get(id);
  if (command && isVisible(command)) return command;
  throw createOperationError('unknown_command_id', `There is no command ${id}.`);
}

/** Returns the whole output of a command that has ended, or the most recent output of a running one. */
export function readStoredOutput(store: Store, command: CommandRecord): string {
  return command.output
    ? store.bodies.getText(command.thread, command.output)
    : store.commands.getStreamedOutput(command);
}

/** Asks the process that owns `command` to stop it, and returns the record once it has. */
export async function stopCommand(store: Store, command: CommandRecord): Promise<CommandRecord> {
  store.commands.requestStop(command.id);
  await waitUntil(() => store.commands.get(command.id)?.status !== 'running', {
    source: store.events,
    timeoutMs: STOP_TIMEOUT_MS,
  });
  return store.commands.get(command.id) ?? command;
}
