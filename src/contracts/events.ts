import type { CommandRecord } from './commands.ts';
import type { Problem } from './errors.ts';
import type { Usage } from './model.ts';
import type { Approval, RunStatus } from './records.ts';

/**
 * Events describe what changed and refer to records by ID. Only `delta` and `output` contain text, until it is
 * stored.
 */
export type EventData =
  | { type: 'thread'; change: 'created' | 'updated' | 'deleted' }
  | { type: 'selection' }
  | { type: 'run'; status: RunStatus }
  /** The run's waybill now shows how each item was delivered. */
  | { type: 'delivered' }
  | { type: 'delta'; kind: 'text' | 'reasoning'; text: string }
  | { type: 'message'; seq: number }
  /** Messages were removed, forgotten, compacted or undone. */
  | { type: 'history' }
  | { type: 'usage'; usage: Usage }
  | { type: 'approval'; approval: string; status: Approval['status'] }
  /** A command started or ended. A background command can end after its run. */
  | { type: 'command'; command: CommandRecord }
  /** Redacted lines of a running command. They are deleted when its whole output is stored. */
  | { type: 'output'; command: string; text: string }
  | { type: 'cache' }
  | { type: 'notice'; notice: Problem }
  | { type: 'automation'; id: string };

export type StoredEvent = EventData & {
  /** Increases monotonically across the store, so a reader can use it as a cursor. */
  event: number;
  project: string;
  thread: string | null;
  run: string | null;
};
