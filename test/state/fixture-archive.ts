// A recorded home and project of a released version, as one compressed JSON file.
import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync, gzipSync } from 'node:zlib';

export interface Fixture {
  /** The directory that held `home/`, `project/` and `state.backup` when they were recorded. */
  root: string;
  /** Base64 content by relative path. */
  files: Record<string, string>;
  ids: Record<'edited' | 'worktree' | 'compacted' | 'workflowRun', string>;
  /** The arguments of the relay send whose receipt is stored. */
  relayArguments: string[];
  /** What the released version printed for each read-only command. */
  outputs: { args: string[]; json: unknown }[];
}

export function writeFixture(path: string, fixture: Omit<Fixture, 'files'>) {
  const files = readdirSync(fixture.root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(fixture.root, join(entry.parentPath, entry.name)))
    .filter((name) => !/^home\/(cache|tmp)\/|\.git\/hooks\//.test(name))
    .map((name) => [name, readFileSync(join(fixture.root, name), 'base64')]);
  writeFileSync(path, gzipSync(JSON.stringify({ ...fixture, files: Object.fromEntries(files) }), { level: 9 }));
}

/** Extracts the fixture into `root`. Call `relocateStore` afterwards, because the store holds absolute paths. */
export function extractFixture(path: string, root: string) {
  const text = gunzipSync(readFileSync(path)).toString();
  const recordedRoot: string = JSON.parse(text).root;
  const getProjectId = (directory: string) => `p${hash('sha256', join(directory, 'project')).slice(-12)}`;
  const relocate = (value: string) =>
    value.replaceAll(recordedRoot, root).replaceAll(getProjectId(recordedRoot), getProjectId(root));
  const fixture: Fixture = JSON.parse(relocate(text));

  for (const [name, base64] of Object.entries(fixture.files)) {
    const bytes = Buffer.from(base64, 'base64');
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), /\/(\.git|gitdir)$/.test(name) ? relocate(bytes.toString()) : bytes);
  }

  /** Rewrites the recorded paths, and the project id that derives from them, in every text column. */
  function relocateStore() {
    using db = new DatabaseSync(join(root, 'home', 'state.db'), { enableForeignKeyConstraints: false });
    db.function('relocate', (value) => (typeof value === 'string' ? relocate(value) : value));
    const columns = db.prepare(`SELECT t.name AS tableName, c.name AS columnName
      FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND c.type = 'TEXT'`);
    for (const { tableName, columnName } of columns.all())
      db.exec(`UPDATE "${tableName}" SET "${columnName}" = relocate("${columnName}")`);
    // Waybills and admissions are JSON bodies.
    db.exec(`UPDATE bodies SET data = CAST(relocate(CAST(data AS TEXT)) AS BLOB) WHERE CAST(data AS TEXT) LIKE '{%'`);
  }
  return { ...fixture, relocateStore };
}
