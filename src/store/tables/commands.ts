import type { CommandRecord } from '../../contracts/commands.ts';
import type { Database } from '../sqlite.ts';
import type { EventRepository } from './events.ts';
import type { RunRepository } from './runs.ts';

export const COMMANDS_SCHEMA = `
CREATE TABLE commands (
  id TEXT PRIMARY KEY, thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, running INTEGER NOT NULL,
  stop INTEGER NOT NULL DEFAULT 0, owner TEXT NOT NULL, data TEXT NOT NULL
);
CREATE INDEX commands_by_thread ON commands (thread);
CREATE INDEX running_commands ON commands (thread) WHERE running;
`;

/** How many `output` events of a running command are retained for readers that join late. */
const RETAINED_OUTPUT_EVENTS = 100;
const OUTPUT_EVENTS_SQL = `FROM events WHERE run = ?1 AND type = 'output' AND data ->> 'command' = ?2`;

/** The agent's commands. Each change is copied to the evidence of the run that started the command. */
export class CommandRepository {
  readonly #db: Database;
  readonly #events: EventRepository;
  readonly #runs: RunRepository;

  constructor(db: Database, events: EventRepository, runs: RunRepository) {
    this.#db = db;
    this.#events = events;
    this.#runs = runs;
  }

  /** Records a running command. `owner` identifies the process that started it. */
  create(command: CommandRecord, owner: string): void {
    this.#db.transaction(() => {
      const sql = 'INSERT INTO commands (id, thread, running, owner, data) VALUES (?, ?, 1, ?, ?)';
      this.#db.run(sql, command.id, command.thread, owner, JSON.stringify(command));
      this.#publish(command);
    });
  }

  /** Records the end of a command, and deletes its `output` events, which the stored output supersedes. */
  finish(command: CommandRecord): void {
    this.#db.transaction(() => {
      this.#db.run('UPDATE commands SET running = 0, data = ? WHERE id = ?', JSON.stringify(command), command.id);
      this.#db.run(`DELETE ${OUTPUT_EVENTS_SQL}`, command.run, command.id);
      this.#publish(command);
    });
  }

  get(id: string): CommandRecord | undefined {
    return this.#select('id = ?', id)[0];
  }

  listByThread(thread: string): CommandRecord[] {
    return this.#select('thread = ?', thread);
  }

  /** Returns the running commands of `thread`, or of every thread. */
  listRunning(thread?: string): CommandRecord[] {
    return thread ? this.#select('running AND thread = ?', thread) : this.#select('running');
  }

  getOwner(id: string): string | undefined {
    return this.#db.get<{ owner: string }>('SELECT owner FROM commands WHERE id = ?', id)?.owner;
  }

  requestStop(id: string): void {
    this.#db.run('UPDATE commands SET stop = 1 WHERE id = ?', id);
  }

  /** Whether a stop was requested, or the command was deleted with its thread. */
  shouldStop(id: string): boolean {
    return this.#db.get('SELECT 1 FROM commands WHERE id = ? AND NOT stop', id) === undefined;
  }

  publishOutput({ id, thread, run }: CommandRecord, text: string): void {
    this.#db.transaction(() => {
      this.#events.publish(thread, run, { type: 'output', command: id, text });
      const expiredIdsSql = `SELECT id ${OUTPUT_EVENTS_SQL} ORDER BY id DESC LIMIT -1 OFFSET ${RETAINED_OUTPUT_EVENTS}`;
      this.#db.run(`DELETE FROM events WHERE id IN (${expiredIdsSql})`, run, id);
    });
  }

  /** Returns the most recent output of a running command. */
  getStreamedOutput({ id, run }: CommandRecord): string {
    return this.#db
      .all<{ text: string }>(`SELECT data ->> 'text' AS text ${OUTPUT_EVENTS_SQL} ORDER BY id`, run, id)
      .map((row) => row.text)
      .join('');
  }

  #publish(command: CommandRecord): void {
    this.#runs.updateEvidence(command.run, ({ commands = [] }) => {
      const index = commands.findIndex(({ id }) => id === command.id);
      return { commands: index === -1 ? [...commands, command] : commands.with(index, command) };
    });
    this.#events.publish(command.thread, command.run, { type: 'command', command });
  }

  #select(where: string, ...values: string[]): CommandRecord[] {
    return this.#db
      .all<{ data: string }>(`SELECT data FROM commands WHERE ${where} ORDER BY +rowid`, ...values)
      .map((row) => JSON.parse(row.data));
  }
}
