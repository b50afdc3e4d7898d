// The queries of the ranking benchmark, from a file or from a repository's commits, and the checkouts that they need.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DEFAULT_PROJECT_SETTINGS } from '../../src/config/project.ts';
import type { WorkspaceContext } from '../../src/contracts/runner.ts';
import { TEMP_DIRECTORY } from '../measure.ts';

const MAX_COMMIT_FILES = 5;
const MIN_SUBJECT_WORDS = 3;

/** One line of a query file. */
export interface QueryCase {
  id: string;
  /** `owner/name` on GitHub, or the absolute path of a clone. */
  repo: string;
  commit: string;
  query: string;
  /** The expected paths. If `root` is set, they match by suffix. */
  files: string[];
  /** If set, only this directory is indexed, without history. */
  root?: string;
}

export function readQueryFile(path: string): QueryCase[] {
  const lines = readFileSync(path, 'utf8')
    .split('\n')
    .filter((line) => line.trim() !== '');
  return lines.map((line) => JSON.parse(line.trim()) as QueryCase);
}

/** Uses the subjects of the latest `count` small commits as queries, and the files that each modified as the answer. */
export function readCommitCases(repository: string, count: number): QueryCase[] {
  const log = runGit(repository, [
    'log',
    '--no-merges',
    '--no-renames',
    '--name-only',
    '--diff-filter=M',
    `-${count * 5}`,
    '--format=%x00%H %P %s',
  ]);
  const cases = log.split('\0').flatMap((record): QueryCase[] => {
    const [heading = '', ...files] = record.split('\n').filter(Boolean);
    const [id = '', commit = '', ...words] = heading.split(' ');
    const isUsable = files.length > 0 && files.length <= MAX_COMMIT_FILES && words.length >= MIN_SUBJECT_WORDS;
    return isUsable ? [{ id, repo: resolve(repository), commit, query: words.join(' '), files }] : [];
  });
  return cases.slice(0, count);
}

/**
 * Yields each case with a workspace at its commit. The workspace shares the clone's objects but has none of its refs,
 * so no later commit is reachable. Commits are visited in order, which keeps the index updates small.
 */
export function* checkOutCases(cases: QueryCase[], clonesDirectory: string): Generator<[QueryCase, WorkspaceContext]> {
  for (const [repo, repoCases] of Map.groupBy(cases, ({ repo }) => repo)) {
    const checkout = join(TEMP_DIRECTORY, 'checkout');
    const cacheDir = join(TEMP_DIRECTORY, 'checkout-cache');
    const objects = runGit(findOrClone(repo, clonesDirectory), [
      'rev-parse',
      '--path-format=absolute',
      '--git-path',
      'objects',
    ]);
    runGit(TEMP_DIRECTORY, ['init', '-q', checkout]);
    writeFileSync(join(checkout, '.git/objects/info/alternates'), objects);

    const byCommit = Map.groupBy(repoCases, ({ commit }) => commit);
    const commits =
      runGit(checkout, ['rev-list', '--no-walk', '--reverse', '--ignore-missing', ...byCommit.keys()]).match(/\w+/g) ??
      [];
    if (commits.length < byCommit.size)
      console.error(`${repo} lacks ${byCommit.size - commits.length} of the commits. Their queries are skipped.`);
    for (const commit of commits) {
      runGit(checkout, ['checkout', '-qf', commit]);
      for (const queryCase of byCommit.get(commit)!) {
        const root = join(checkout, queryCase.root ?? '');
        if (queryCase.root === '' && commits.length === 1)
          rmSync(join(checkout, '.git'), { recursive: true, force: true });
        const workspace = { origin: root, root, kind: 'checkout' as const };
        yield [
          queryCase,
          { workspace, settings: DEFAULT_PROJECT_SETTINGS, allowed: {}, inheritedSecrets: [], trusted: [], cacheDir },
        ];
      }
    }
    for (const directory of [checkout, cacheDir]) rmSync(directory, { recursive: true, force: true });
  }
}

export function isExpectedPath({ root, files }: QueryCase, path: string): boolean {
  return root === undefined ? files.includes(path) : files.some((file) => `/${root}/${path}`.endsWith(`/${file}`));
}

function findOrClone(repo: string, clonesDirectory: string): string {
  const path = resolve(clonesDirectory, repo);
  if (!existsSync(path)) {
    runGit('.', ['clone', '-q', '--bare', `https://github.com/${repo}.git`, path]);
  }
  return path;
}

function runGit(cwd: string, args: string[]): string {
  return execFileSync('git', ['-c', 'core.quotePath=false', ...args], { cwd, encoding: 'utf8', maxBuffer: 1 << 30 });
}
