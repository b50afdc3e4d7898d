import type { EnabledSchedule, ScheduleFiring } from '../../contracts/automation.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { EventRepository } from './events.ts';
import type { Database, SqlValue } from '../sqlite.ts';

export const SCHEDULES_SCHEMA = `
CREATE TABLE schedules (project TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (project, id));
CREATE TABLE firings (
  project TEXT NOT NULL, schedule TEXT NOT NULL, due INTEGER NOT NULL, data TEXT NOT NULL,
  PRIMARY KEY (project, schedule, due)
);
`;

type ScheduleRef = Pick<EnabledSchedule, 'project' | 'id'>;

/** The schedules that the user has enabled, and their firing history. */
export class ScheduleRepository {
  readonly #db: Database;
  readonly #events: EventRepository;

  constructor(db: Database, events: EventRepository) {
    this.#db = db;
    this.#events = events;
  }

  /** Returns the enabled schedules of every project. */
  listEnabled(): EnabledSchedule[] {
    return this.#select('schedules ORDER BY project, id');
  }

  get({ project, id }: ScheduleRef): EnabledSchedule | undefined {
    return this.#select<EnabledSchedule>('schedules WHERE project = ? AND id = ?', project, id)[0];
  }

  set(schedule: EnabledSchedule): void {
    this.#executeAndPublish(schedule, 'INSERT OR REPLACE INTO schedules VALUES (?, ?, ?)', JSON.stringify(schedule));
  }

  disable(schedule: ScheduleRef): void {
    this.#executeAndPublish(schedule, 'DELETE FROM schedules WHERE project = ? AND id = ?');
  }

  recordFiring(schedule: ScheduleRef, firing: ScheduleFiring): void {
    this.#executeAndPublish(
      schedule,
      'INSERT OR REPLACE INTO firings VALUES (?, ?, ?, ?)',
      firing.due,
      JSON.stringify(firing),
    );
    this.#db.run(
      `DELETE FROM firings WHERE project = ?1 AND schedule = ?2
       AND due <= (SELECT due FROM firings WHERE project = ?1 AND schedule = ?2 ORDER BY due DESC LIMIT 1 OFFSET ?3)`,
      schedule.project,
      schedule.id,
      LIMITS.retainedFirings,
    );
  }

  /** Returns up to `limit` firings, newest first. */
  listFirings({ project, id }: ScheduleRef, limit: number): ScheduleFiring[] {
    return this.#select('firings WHERE project = ? AND schedule = ? ORDER BY due DESC LIMIT ?', project, id, limit);
  }

  #executeAndPublish({ project, id }: ScheduleRef, sql: string, ...values: SqlValue[]): void {
    this.#db.transaction(() => {
      this.#db.run(sql, project, id, ...values);
      this.#events.publishToProject(project, { type: 'automation', id });
    });
  }

  #select<T>(from: string, ...values: SqlValue[]): T[] {
    return this.#db.all<{ data: string }>(`SELECT data FROM ${from}`, ...values).map((row) => JSON.parse(row.data));
  }
}
