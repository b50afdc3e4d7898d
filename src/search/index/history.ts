// Indexes the subjects and changed paths of recent commits. Each commit is a document, and the newest is document 0.
import { maskSecrets } from '../../secrets/scanner.ts';
import { decodeValue, encodeValue, type IndexDatabase } from './database.ts';
import { FIELD } from './fields.ts';
import { PostingsBuilder } from './postings-builder.ts';
import { insertPostings } from './segments.ts';
import type { IndexSource } from './source.ts';

/** File segments are numbered from 1. */
export const HISTORY_SEGMENT_ID = 0;
const MAX_COMMITS = 10_000;
/** A larger commit is a reformat, a move or an import, and says little about any one file. */
const MAX_COMMIT_PATHS = 30;
const MAX_SUBJECT_LENGTH = 200;

export interface Commit {
  hash: string;
  subject: string;
  paths: string[];
}

export type CommitRow = Record<keyof Commit, string>;

export interface HistoryHeader {
  /** Empty if the workspace has no commit. */
  head: string;
  /** The number of terms in each subject, and of paths in each commit. */
  subjectLengths: Uint8Array;
  pathCounts: Uint8Array;
}

export function loadHistoryHeader(database: IndexDatabase): HistoryHeader {
  const row = database.get<{ header: Uint8Array }>('SELECT header FROM history');
  return row ? decodeValue(row.header) : { head: '', subjectLengths: new Uint8Array(), pathCounts: new Uint8Array() };
}

export async function readHead(source: IndexSource): Promise<string> {
  return (await source.runGit(['rev-parse', '--verify', '--quiet', 'HEAD']))?.trim() ?? '';
}

/** Returns whether `head` has at most `commitCount` commits. Only that many are visited. */
export async function isHistoryWithin(source: IndexSource, head: string, commitCount: number): Promise<boolean> {
  if (head === '') return true;
  return (
    Number(await source.runGit(['rev-list', '--count', `--max-count=${commitCount + 1}`, head, '--'])) <= commitCount
  );
}

/** Replaces the indexed history with that of `head`. Only commits that are not yet indexed are diffed. */
export async function updateHistory(database: IndexDatabase, source: IndexSource, head: string): Promise<void> {
  const rows = database.all<CommitRow>('SELECT hash, subject, paths FROM commits');
  const knownCommits = new Map(rows.map(decodeCommit).map((commit) => [commit.hash, commit]));
  const range = ['--no-merges', `--max-count=${MAX_COMMITS}`, head, '--'];
  let commits: Commit[] = [];
  if (head !== '' && knownCommits.size === 0) commits = await readCommits(source, range);
  else if (head !== '') {
    const hashes = (await source.runGit(['rev-list', ...range]))?.match(/\w+/g) ?? [];
    const newHashes = hashes.filter((hash) => !knownCommits.has(hash));
    const newCommits =
      newHashes.length > 0 ? await readCommits(source, ['--no-walk', '--stdin'], newHashes.join('\n')) : [];
    for (const commit of newCommits) knownCommits.set(commit.hash, commit);
    commits = hashes.flatMap((hash) => knownCommits.get(hash) ?? []);
  }
  saveHistory(database, head, commits);
}

export function decodeCommit(row: CommitRow): Commit {
  return { ...row, paths: JSON.parse(row.paths) as string[] };
}

async function readCommits(source: IndexSource, revisions: string[], input?: string): Promise<Commit[]> {
  const options = ['-z', '--name-only', '--no-renames', '--no-show-signature', '--format=%x00%x00%H %s'];
  const output = (await source.runGit(['log', ...options, ...revisions], input)) ?? '';
  const verdicts = new Map<string, boolean>();
  const isIndexable = (path: string): boolean => verdicts.getOrInsertComputed(path, source.isIndexable);
  // Each commit is `\0\0HASH SUBJECT\0`, then `\nPATH\0PATH\0` if it changes any file.
  const commits = output.split(/\0{2,}/).flatMap((record) => {
    const [heading = '', ...paths] = record.replace('\0\n', '\0').split('\0').filter(Boolean);
    const [, hash, subject = ''] = /^([\da-f]{40,64}) (.*)/s.exec(heading) ?? [];
    if (hash === undefined) return [];
    return { hash, subject, paths: paths.length > MAX_COMMIT_PATHS ? [] : paths.filter(isIndexable) };
  });
  for (const commit of commits) commit.subject = (await maskSecrets(commit.subject)).slice(0, MAX_SUBJECT_LENGTH);
  return commits;
}

function saveHistory(database: IndexDatabase, head: string, commits: Commit[]): void {
  const postings = new PostingsBuilder();
  const subjectLengths = new Uint8Array(commits.length);
  for (const [index, { subject, paths }] of commits.entries()) {
    const wordHashes: number[] = [];
    if (paths.length > 0) postings.addText(subject, -1, wordHashes);
    for (const path of paths) postings.addKey(FIELD.path + path);
    postings.finishDocument();
    subjectLengths[index] = wordHashes.length;
  }
  const header: HistoryHeader = {
    head,
    subjectLengths,
    pathCounts: Uint8Array.from(commits, ({ paths }) => paths.length),
  };
  database.transaction(() => {
    database.run('DELETE FROM commits');
    database.run('DELETE FROM postings WHERE segment = ?', HISTORY_SEGMENT_ID);
    for (const [index, { hash, subject, paths }] of commits.entries())
      database.run('INSERT INTO commits VALUES (?, ?, ?, ?)', index, hash, subject, JSON.stringify(paths));
    insertPostings(database, HISTORY_SEGMENT_ID, postings);
    database.run('INSERT OR REPLACE INTO history VALUES (1, ?)', encodeValue(header));
  });
}
