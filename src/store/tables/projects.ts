import { basename } from 'node:path';
import type { Project } from '../../contracts/records.ts';
import type { SelectionDirective, Note } from '../../contracts/selection.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import type { Database } from '../sqlite.ts';
import { StateRepository } from './state.ts';

/** The part of a selection that is stored with a project or a thread. */
export interface Pins {
  choices: SelectionDirective[];
  notes: Note[];
  /** The IDs of the project's notes that a thread excludes. */
  dropped_notes?: string[];
}

interface ProjectState {
  pins: Pins;
  /** Allowed secret findings, by path. */
  allowed: Record<string, Digest[]>;
  /** Digests of the project's commands and modes that the user has trusted. */
  trusted: Digest[];
  /** The trusted entries as they were shown, for comparison after one changes. */
  trusted_entries: { what: string; detail: string }[];
}

export class ProjectRepository {
  readonly state: StateRepository<ProjectState>;
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    this.state = new StateRepository(db, 'project_state');
  }

  /** Returns the project whose checkout is `root`, inserting it if it is new. */
  ensure(root: string): Project {
    const project = { id: `p${computeDigest(root).slice(-12)}`, name: basename(root) || root, root };
    if (!this.get(project.id))
      this.#db.run('INSERT OR IGNORE INTO projects (id, name, root) VALUES (?, ?, ?)', project.id, project.name, root);
    return project;
  }

  get(id: string): Project | undefined {
    const row = this.#db.get<Project>('SELECT id, name, root FROM projects WHERE id = ?', id);
    return row && { ...row };
  }

  list(): Project[] {
    return this.#db.all<Project>('SELECT id, name, root FROM projects ORDER BY name, root').map((row) => ({ ...row }));
  }
}
