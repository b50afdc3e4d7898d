import { hash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import type { SandboxAccess } from '../../../contracts/commands.ts';
import { getErrorMessage } from '../../../contracts/errors.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { Env } from '../../../contracts/settings.ts';
import { openJsonCache } from '../../../util/json-cache.ts';
import { hideDirectories } from '../base-rules.ts';
import { isAtOrUnder } from '../paths.ts';
import type { PathRule, SandboxPolicy } from '../policy.ts';
import { RECOVERY_SCRIPT } from '../session-directory.ts';
import {
  formatRedirectScript,
  prepareIndexMarks,
  restoreCheckedOutPlaceholders,
  runHostScript,
  writeGitShim,
} from './git-shim.ts';
import type { GitRunner, Repository } from './repository.ts';
import { type RepositoryView, RepositoryViewBuilder } from './repository-view.ts';

/** Other places in a git directory that can hold the content of a withheld file. */
const CONTENT_DIRECTORIES = ['lfs', 'annex', 'rr-cache', 'lost-found', 'git-crypt'];

export interface GitGuardOptions {
  git: string;
  policy: SandboxPolicy;
  env: Env;
  sessionDirectory: string;
  cacheDirectory: string;
  createRunner(repository: Repository, writableDirectories: string[]): GitRunner;
}

/** What one command's sandbox needs, so that git neither reveals nor misreports withheld files. */
export interface GitProtection {
  rules: PathRule[];
  env: Env;
  /** The absolute paths of the masked files that git must see as modified. */
  modifiedFiles: Set<string>;
  /** Undoes the changes on the host. Returns notes for the model. */
  finish(): Promise<string[]>;
}

interface GuardedRepository {
  repository: Repository;
  runGit: GitRunner;
  /** Absent if git could not read the repository. */
  view?: RepositoryView;
  error?: string;
}

/** Keeps the views of a workspace's repositories. */
export class GitGuard {
  readonly #options: GitGuardOptions;
  readonly #builders = new Map<string, { builder: RepositoryViewBuilder; runGit: GitRunner }>();

  constructor(options: GitGuardOptions) {
    this.#options = options;
  }

  async updateViews(
    repositories: Repository[],
    access: SandboxAccess,
    maskedFiles: string[],
  ): Promise<GuardedRepository[]> {
    const results: GuardedRepository[] = [];
    for (const repository of repositories) {
      const { builder, runGit } = this.#getBuilder(repository, access === 'host' ? 'host' : 'read');
      const files = maskedFiles.filter((path) => isAtOrUnder(path, repository.root));
      try {
        results.push({ repository, runGit, view: await builder.update(repository, files) });
      } catch (error) {
        results.push({ repository, runGit, error: getErrorMessage(error) });
      }
    }
    return results;
  }

  /** `directory` is private to the command. `mayWriteGit` is set for a foreground command with host access. */
  protect(repositories: GuardedRepository[], command: { directory: string; mayWriteGit: boolean }): GitProtection {
    const { git, env, policy } = this.#options;
    const rules: PathRule[] = [];
    const modifiedFiles = new Set<string>();
    const shimScripts: string[] = [];
    const finishers: (() => Promise<string[]> | string[])[] = [];
    const shimDirectory = join(command.directory, 'shim');
    const stateDirectory = join(command.directory, 'state');

    for (const { repository, runGit, view, error } of repositories) {
      const { root, gitDirectory, commonDirectory, objectDirectories } = repository;
      if (!view) {
        rules.push(...objectDirectories.map((path): PathRule => ({ type: 'hide', path })));
        finishers.push(() => [
          `The git objects of ${root} are hidden, because they could not be checked for withheld files: ${error}`,
        ]);
        continue;
      }
      if (!view.filteredObjects && view.maskedPaths.length === 0) continue;
      if (view.filteredObjects)
        hideDirectories(
          rules,
          CONTENT_DIRECTORIES.map((name) => join(commonDirectory, name)),
        );

      if (command.mayWriteGit && canMaskInPlace(repository, view)) {
        // New objects go to the real directory. Its packs are read-only, so git cannot repack a placeholder.
        if (view.filteredObjects)
          rules.push({
            type: 'read',
            path: join(objectDirectories[0]!, 'pack'),
            source: join(view.filteredObjects, 'pack'),
          });
        rules.push(...view.withheldLooseObjects.map((path): PathRule => ({ type: 'deny', path })));
        for (const path of [shimDirectory, stateDirectory]) mkdirSync(path, { recursive: true });
        const marks = prepareIndexMarks(git, repository, view.maskedPaths, {
          private: shimDirectory,
          writable: stateDirectory,
        });
        appendFileSync(join(command.directory, RECOVERY_SCRIPT), `${marks.unmark}\n`);
        shimScripts.push(marks.mark, HOST_GIT_CONFIG_SCRIPT);
        rules.push({ type: 'write', path: stateDirectory });
        finishers.push(async () => {
          const didRunGit = existsSync(marks.marker);
          const refreshScript = await restoreCheckedOutPlaceholders(git, repository, view, runGit);
          if (didRunGit || refreshScript) await runHostScript(`${marks.unmark}\n${refreshScript}`, env);
          return didRunGit ? describeUnlistedChanges(policy, repository, view) : [];
        });
        continue;
      }

      rules.push({ type: 'read', path: commonDirectory });
      if (!isAtOrUnder(gitDirectory, commonDirectory)) rules.push({ type: 'read', path: gitDirectory });
      if (view.filteredObjects) {
        const [path, ...alternates] = objectDirectories;
        rules.push({ type: 'read', path: path!, source: view.filteredObjects });
        rules.push(...alternates.map((alternate): PathRule => ({ type: 'hide', path: alternate })));
      }
      if (view.indexCopy) rules.push({ type: 'read', path: join(gitDirectory, 'index'), source: view.indexCopy });
      if (process.platform === 'linux') {
        for (const path of view.modifiedPaths) modifiedFiles.add(join(root, path));
      } else {
        shimScripts.push(formatRedirectScript(git, repository, view));
        for (const path of [view.filteredObjects, view.indexCopy]) if (path) rules.push({ type: 'read', path });
        finishers.push(() => describeUnlistedChanges(policy, repository, view));
      }
    }

    const programDirectory = shimScripts.length > 0 && writeGitShim(shimDirectory, git, shimScripts.join('\n'));
    if (programDirectory) rules.push({ type: 'read', path: shimDirectory });
    return {
      rules,
      env: programDirectory ? { PATH: `${programDirectory}${delimiter}${env.PATH}` } : {},
      modifiedFiles,
      finish: async () => (await Array.fromAsync(finishers, (finish) => finish())).flat(),
    };
  }

  #getBuilder(repository: Repository, access: SandboxAccess): { builder: RepositoryViewBuilder; runGit: GitRunner } {
    const { policy, sessionDirectory, cacheDirectory, createRunner } = this.#options;
    const prefix = relative(policy.root, repository.root);
    const key = [repository.commonDirectory, prefix, policy.rules.key];
    const name = hash('sha256', JSON.stringify([...key, access])).slice(0, 16);
    return this.#builders.getOrInsertComputed(name, () => {
      const directory = join(sessionDirectory, `git-${name}`);
      const packCacheDirectory = join(cacheDirectory, 'packs', hash('sha256', repository.commonDirectory).slice(0, 16));
      const runGit = createRunner(repository, [directory, packCacheDirectory]);
      const builder = new RepositoryViewBuilder({
        access,
        runGit,
        directory,
        packCacheDirectory,
        classifyPath: (path) => policy.rules.classifyPath(prefix ? `${prefix}/${path}` : path),
        historyCache: openJsonCache(cacheDirectory, 'history', key),
      });
      return { builder, runGit };
    });
  }
}

/** Keeps git from writing packs: fetched objects are stored loose, and automatic maintenance is off. */
const HOST_GIT_CONFIG_SCRIPT = `set -- -c gc.auto=0 -c maintenance.auto=false -c fetch.unpackLimit=2000000000 "$@"`;

function canMaskInPlace({ objectDirectories }: Repository, view: RepositoryView): boolean {
  return (
    process.platform === 'linux' &&
    objectDirectories.length === 1 &&
    view.withheldLooseObjects.length <= LIMITS.sandboxMounts
  );
}

function describeUnlistedChanges(
  { root }: SandboxPolicy,
  repository: Repository,
  { modifiedPaths }: RepositoryView,
): string[] {
  if (modifiedPaths.length === 0) return [];
  const paths = modifiedPaths.slice(0, 10).map((path) => relative(root, join(repository.root, path)));
  return [`Withheld files with uncommitted changes, which git does not see in this sandbox: ${paths.join(', ')}.`];
}
