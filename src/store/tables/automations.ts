import type { AutomationKind, AutomationRun, AutomationPlan, StepState } from '../../contracts/automation.ts';
import { EMPTY_USAGE } from '../../contracts/model.ts';
import type { EventRepository } from './events.ts';
import type { Database, SqlValue } from '../sqlite.ts';
import { IS_USER_THREAD_SQL } from './threads.ts';

export const AUTOMATIONS_SCHEMA = `
CREATE TABLE automation_runs (
  id TEXT PRIMARY KEY, project TEXT NOT NULL, thread TEXT NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE,
  kind TEXT NOT NULL, name TEXT NOT NULL, status TEXT NOT NULL, cancel INTEGER NOT NULL DEFAULT 0,
  dismissed INTEGER NOT NULL DEFAULT 0, data TEXT NOT NULL, plan TEXT NOT NULL
);
CREATE INDEX automation_runs_by_name ON automation_runs (project, kind, name);
CREATE INDEX automation_runs_by_status ON automation_runs (status, project);
CREATE TABLE automation_steps (
  run TEXT NOT NULL REFERENCES automation_runs ON DELETE CASCADE, id TEXT NOT NULL, data TEXT NOT NULL,
  PRIMARY KEY (run, id)
);
CREATE INDEX own_threads ON threads (project, updated_at, id) WHERE ${IS_USER_THREAD_SQL};
`;

export const PENDING_STEP: StepState = {
  status: 'pending',
  failures: 0,
  interruptions: 0,
  thread: null,
  run: null,
  open: false,
  approval: null,
  output: null,
  warnings: [],
  checks: [],
  usage: EMPTY_USAGE,
  error: null,
  started_at: null,
  ended_at: null,
};

type RunRef = Pick<AutomationRun, 'id' | 'project'>;

/** Automation runs and their steps. A record is deleted with its thread. */
export class AutomationRepository {
  readonly #db: Database;
  readonly #events: EventRepository;

  constructor(db: Database, events: EventRepository) {
    this.#db = db;
    this.#events = events;
  }

  create(run: AutomationRun, plan: AutomationPlan): void {
    this.#executeAndPublish(
      run,
      'INSERT INTO automation_runs (id, project, thread, kind, name, status, data, plan) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      run.id,
      run.project,
      run.thread,
      run.kind,
      run.name,
      run.status,
      JSON.stringify(run),
      JSON.stringify(plan),
    );
  }

  get(id: string): AutomationRun | undefined {
    return this.#select('id = ?', id)[0];
  }

  getPlan(id: string): AutomationPlan {
    return JSON.parse(this.#db.get<{ plan: string }>('SELECT plan FROM automation_runs WHERE id = ?', id)!.plan);
  }

  /** Returns up to `limit` automation runs of `project`, newest first. */
  list(project: string, limit: number, kind?: AutomationKind): AutomationRun[] {
    return this.#select(
      'project = ?1 AND (?2 IS NULL OR kind = ?2) ORDER BY rowid DESC LIMIT ?3',
      project,
      kind ?? null,
      limit,
    );
  }

  /** Returns the running automation runs of every project, oldest first. */
  listRunning(): AutomationRun[] {
    return this.#select(`status = 'running' ORDER BY +rowid`);
  }

  findRunningByThread(thread: string): AutomationRun | undefined {
    return this.#select(`thread = ? AND status = 'running'`, thread)[0];
  }

  /** Returns the failed runs that have been neither dismissed nor followed by another run of the same definition. */
  listUnresolvedFailures(project: string, limit: number): AutomationRun[] {
    return this.#select(
      `status = 'failed' AND project = ? AND NOT dismissed AND NOT EXISTS (
         SELECT 1 FROM automation_runs later
         WHERE (later.project, later.kind, later.name) = (r.project, r.kind, r.name) AND later.rowid > r.rowid
         AND later.data ->> 'created_at' >= r.data ->> 'ended_at'
       ) ORDER BY +rowid DESC LIMIT ?`,
      project,
      limit,
    );
  }

  /** Applies `changes` to the run `id`. A status change also clears its cancel request and dismissal. */
  update(id: string, changes: Partial<AutomationRun>): AutomationRun {
    return this.#db.transaction(() => {
      const run = { ...this.get(id)!, ...changes };
      this.#executeAndPublish(
        run,
        `UPDATE automation_runs SET cancel = cancel AND status = ?1, dismissed = dismissed AND status = ?1,
         status = ?1, data = ?2 WHERE id = ?3`,
        run.status,
        JSON.stringify(run),
        id,
      );
      return run;
    });
  }

  /** Returns the states of the steps that have been reached. The others implicitly equal `PENDING_STEP`. */
  getStepStates(id: string): Map<string, StepState> {
    const rows = this.#db.all<{ id: string; data: string }>('SELECT id, data FROM automation_steps WHERE run = ?', id);
    return new Map(rows.map((row) => [row.id, { ...PENDING_STEP, ...JSON.parse(row.data) }]));
  }

  setStep(run: RunRef, step: string, state: StepState): void {
    this.#executeAndPublish(
      run,
      'INSERT OR REPLACE INTO automation_steps VALUES (?, ?, ?)',
      run.id,
      step,
      JSON.stringify(state),
    );
  }

  requestCancel(run: RunRef): void {
    this.#executeAndPublish(run, `UPDATE automation_runs SET cancel = 1 WHERE id = ? AND status = 'running'`, run.id);
  }

  isCancelRequested(id: string): boolean {
    return this.#db.get('SELECT 1 FROM automation_runs WHERE id = ? AND cancel', id) !== undefined;
  }

  dismiss(run: RunRef): void {
    this.#executeAndPublish(run, 'UPDATE automation_runs SET dismissed = 1 WHERE id = ?', run.id);
  }

  #executeAndPublish({ id, project }: RunRef, sql: string, ...values: SqlValue[]): void {
    this.#db.transaction(() => {
      this.#db.run(sql, ...values);
      this.#events.publishToProject(project, { type: 'automation', id });
    });
  }

  #select(where: string, ...values: SqlValue[]): AutomationRun[] {
    return this.#db
      .all<{ data: string }>(`SELECT data FROM automation_runs r WHERE ${where}`, ...values)
      .map((row) => JSON.parse(row.data));
  }
}
