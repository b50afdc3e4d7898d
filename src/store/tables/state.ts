import type { Database } from '../sqlite.ts';

/** A JSON key-value store for a project or a thread. An absent key reads as undefined. */
export class StateRepository<Values> {
  readonly #db: Database;
  readonly #table: string;

  constructor(db: Database, table: 'project_state' | 'thread_state') {
    this.#db = db;
    this.#table = table;
  }

  get<Key extends keyof Values & string>(owner: string, key: Key): Values[Key] | undefined {
    const row = this.#db.get<{ value: string }>(
      `SELECT value FROM ${this.#table} WHERE owner = ? AND key = ?`,
      owner,
      key,
    );
    return row && JSON.parse(row.value);
  }

  set<Key extends keyof Values & string>(owner: string, key: Key, value: Values[Key]): void {
    this.#db.run(`INSERT OR REPLACE INTO ${this.#table} VALUES (?, ?, ?)`, owner, key, JSON.stringify(value));
  }

  update<Key extends keyof Values & string>(
    owner: string,
    key: Key,
    updater: (value: Values[Key] | undefined) => Values[Key],
  ): void {
    this.#db.transaction(() => this.set(owner, key, updater(this.get(owner, key))));
  }
}
