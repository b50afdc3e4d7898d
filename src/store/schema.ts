/**
 * The tables for threads and their records. A field has a column only if a query needs one. The rest of a record is
 * JSON, so that records with absent or unknown fields stay readable.
 */
export const THREADS_SCHEMA = `
CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL, root TEXT NOT NULL UNIQUE);
CREATE TABLE project_state (
  owner TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (owner, key)
);

CREATE TABLE threads (
  id TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, title TEXT NOT NULL, revision INTEGER NOT NULL,
  source TEXT NOT NULL, updated_at INTEGER NOT NULL, data TEXT NOT NULL
);
CREATE INDEX threads_by_recency ON threads (project, updated_at, id);
CREATE TABLE thread_state (
  owner TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (owner, key)
);

CREATE TABLE messages (
  thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, seq INTEGER NOT NULL, run TEXT, role TEXT NOT NULL,
  state TEXT NOT NULL, at INTEGER NOT NULL, content TEXT NOT NULL,
  PRIMARY KEY (thread, seq)
);
CREATE INDEX active_messages ON messages (thread, seq) WHERE state = 'active';
CREATE INDEX messages_by_run ON messages (run);

CREATE TABLE runs (
  id TEXT PRIMARY KEY, thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, number INTEGER NOT NULL,
  status TEXT NOT NULL, data TEXT NOT NULL, waybill TEXT, admission TEXT NOT NULL,
  sender TEXT, cancel INTEGER NOT NULL DEFAULT 0,
  UNIQUE (thread, number)
);
CREATE INDEX open_runs ON runs (thread, number) WHERE status IN ('queued', 'running');
CREATE INDEX troubled_runs ON runs (thread, number) WHERE status IN ('failed', 'interrupted');
CREATE TABLE steering (id INTEGER PRIMARY KEY, run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, content TEXT NOT NULL);
CREATE INDEX steering_by_run ON steering (run);

CREATE TABLE leases (
  thread TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE, holder TEXT, generation INTEGER NOT NULL,
  renewed_at INTEGER NOT NULL
);

CREATE TABLE approvals (
  id TEXT PRIMARY KEY, thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, run TEXT, status TEXT NOT NULL,
  data TEXT NOT NULL
);
CREATE INDEX approvals_by_thread ON approvals (thread, run);
CREATE INDEX pending_approvals ON approvals (thread) WHERE status = 'pending';

CREATE TABLE bodies (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE thread_bodies (
  thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, digest TEXT NOT NULL,
  PRIMARY KEY (thread, digest)
) WITHOUT ROWID;
CREATE INDEX threads_by_body ON thread_bodies (digest);
CREATE TRIGGER delete_unused_body AFTER DELETE ON thread_bodies
WHEN NOT EXISTS (SELECT 1 FROM thread_bodies WHERE digest = OLD.digest)
BEGIN DELETE FROM bodies WHERE digest = OLD.digest; END;

CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, thread TEXT, run TEXT, type TEXT NOT NULL,
  data TEXT NOT NULL
);
CREATE INDEX events_by_thread ON events (thread);
CREATE INDEX events_by_run ON events (run);
`;
