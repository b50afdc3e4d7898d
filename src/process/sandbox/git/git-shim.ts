import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Env } from '../../../contracts/settings.ts';
import { writeAtomic } from '../../../util/atomic-write.ts';
import { encodeRecords, findRealPath, findStats } from '../paths.ts';
import { quoteShellWord } from '../shell-quote.ts';
import { parsePlaceholder } from './object-files.ts';
import type { GitRunner, Repository } from './repository.ts';
import type { RepositoryView } from './repository-view.ts';

const MAX_PLACEHOLDER_BYTES = 200n;

/** Writes a `git` program that runs `script` and then the real `git`. Returns its directory, for the front of PATH. */
export function writeGitShim(directory: string, git: string, script: string): string {
  const programDirectory = join(directory, 'bin');
  mkdirSync(programDirectory, { recursive: true });
  writeFileSync(join(programDirectory, 'git'), `#!/bin/sh\n${script}\nexec ${quoteShellWord(git)} "$@"\n`, {
    mode: 0o755,
  });
  return programDirectory;
}

/** Returns the shim script that points git at `view` through its environment, on a platform without bind mounts. */
export function formatRedirectScript(git: string, repository: Repository, view: RepositoryView): string {
  const variables = Object.entries({ GIT_OBJECT_DIRECTORY: view.filteredObjects, GIT_INDEX_FILE: view.indexCopy })
    .flatMap(([name, value]) => (value ? [`${name}=${quoteShellWord(value)}`] : []))
    .join(' ');
  const readGitDirectory = `${variables} ${quoteShellWord(git)} -C "$directory" rev-parse --absolute-git-dir 2>/dev/null`;
  return `directory=.; [ "$1" = -C ] && directory=$2
case $1 in init|clone) ;; *) [ "$(${readGitDirectory})" = ${quoteShellWord(repository.gitDirectory)} ] && export ${variables};; esac`;
}

/**
 * With host access git writes the real index, so a copy cannot stand in for it. Instead the masked files are marked
 * skip-worktree in the real index, from the command's first call of git until the command ends. Otherwise
 * `git commit -a` and `git stash` would fail on them. Returns the scripts that set and clear the marks.
 */
export function prepareIndexMarks(
  git: string,
  repository: Repository,
  paths: string[],
  directories: { private: string; writable: string },
): { mark: string; unmark: string; marker: string } {
  const name = crypto.randomUUID();
  const list = join(directories.private, name);
  const marker = join(directories.writable, name);
  writeFileSync(list, encodeRecords(paths));
  const runGit = formatGitCommand(git, repository);
  const update = (flag: string): string => `${runGit} update-index -z ${flag} --stdin < ${quoteShellWord(list)}`;
  // The command may have removed a path from the index, which fails the update of the whole list.
  const unmarkEach = `xargs -0 -n 1 ${runGit} update-index --no-skip-worktree -- < ${quoteShellWord(list)}`;
  return {
    marker,
    mark: `mkdir ${quoteShellWord(marker)} 2>/dev/null && ${update('--skip-worktree')}`,
    unmark: `if [ -d ${quoteShellWord(marker)} ]; then ${update('--no-skip-worktree')} || { sleep 1; ${unmarkEach}; }; fi`,
  };
}

export async function runHostScript(script: string, env: Env): Promise<void> {
  // `xargs` reports the paths that are no longer in the index as a failure.
  await promisify(execFile)('/bin/sh', ['-c', `${script}\ntrue`], { cwd: '/', env });
}

/**
 * Replaces the placeholders that git checked out, as in `git switch` or `git stash pop`, with the real content.
 * Returns the script that updates their index entries, which record the size of the placeholder.
 */
export async function restoreCheckedOutPlaceholders(
  git: string,
  repository: Repository,
  view: RepositoryView,
  runGit: GitRunner,
): Promise<string> {
  const scripts: string[] = [];
  for (const relativePath of view.withheldPaths) {
    const path = join(repository.root, relativePath);
    const stats = existsSync(path) ? findStats(path) : undefined;
    if (!stats?.isFile() || stats.size > MAX_PLACEHOLDER_BYTES || findRealPath(path) !== path) continue;
    const id = parsePlaceholder(readFileSync(path, 'utf8').replace('\r\n', '\n'));
    if (!id || !view.withheldIds.has(id)) continue;
    writeAtomic(path, await runGit(['cat-file', '--filters', `--path=${relativePath}`, id]));
    const listEntry = `${formatGitCommand(git, repository)} --literal-pathspecs ls-files -z -s -- ${quoteShellWord(relativePath)}`;
    scripts.push(`${listEntry} | ${formatGitCommand(git, repository)} update-index -z --index-info`);
  }
  return scripts.join('\n');
}

function formatGitCommand(git: string, { root }: Repository): string {
  return `${quoteShellWord(git)} -C ${quoteShellWord(root)} -c core.fsmonitor=false -c core.hooksPath=/dev/null`;
}
