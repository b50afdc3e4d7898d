import { hash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { SandboxAccess } from '../../contracts/commands.ts';
import type { Env } from '../../contracts/settings.ts';
import { findTrustedExecutable } from '../spawn.ts';
import {
  createConfinedEnv,
  createConfinedRules,
  exposePaths,
  getUserHome,
  hideDirectories,
  type PrivateDirectories,
} from './base-rules.ts';
import { GitGuard } from './git/git-guard.ts';
import { findGitConfigPaths, runWrappedGit } from './git/git-process.ts';
import {
  findNestedRepository,
  findRepository,
  type GitRunner,
  listWorkingTrees,
  type Repository,
} from './git/repository.ts';
import { isInertGitDirectory } from './git/new-repositories.ts';
import { isPathVisible } from './path-rules.ts';
import { findRealPath, isAtOrUnder } from './paths.ts';
import { type CommandWrapper, isWithheldAt, type PathRule, type SandboxPolicy, type SandboxSpec } from './policy.ts';
import { findToolchainPaths } from './toolchains.ts';
import { type Mask, planMasks } from './withheld-rules.ts';
import { type WorkspaceScan, WorkspaceScanner } from './workspace-scanner.ts';

export interface WorkspaceSandboxOptions {
  policy: SandboxPolicy;
  env: Env;
  waybillHome: string;
  cacheDirectory: string;
  sessionDirectory: string;
  signal: AbortSignal;
  createWrapper(spec: SandboxSpec, directory: string): Promise<CommandWrapper>;
}

/** The workspace as it is now, for one access level. */
export interface WorkspaceInspection {
  scan: WorkspaceScan;
  masks: Mask[];
  repositories: Awaited<ReturnType<GitGuard['updateViews']>>;
}

/** What the commands under one policy share: the toolchain paths, the scanner and the views of git. */
export class WorkspaceSandbox {
  readonly root: string;
  readonly gitGuard: GitGuard | undefined;
  readonly #options: WorkspaceSandboxOptions;
  readonly #scanner: WorkspaceScanner;
  readonly #git: string | null;
  #gitConfig: ReturnType<typeof findGitConfigPaths> | undefined;
  #toolchainPaths: string[] | undefined;
  #inspection: Promise<unknown> = Promise.resolve();

  constructor(options: WorkspaceSandboxOptions) {
    const { policy, env } = options;
    this.root = policy.root;
    this.#options = options;
    this.#scanner = new WorkspaceScanner(policy.root, policy.rules);
    const git = (this.#git = findTrustedExecutable('git', env, policy.root));
    const createRunner = (repository: Repository, writable: string[]) => this.#createGitRunner(repository, writable);
    this.gitGuard = git ? new GitGuard({ ...options, git, createRunner }) : undefined;
  }

  /** Inspections run one at a time, because they update the same files. */
  inspect(access: SandboxAccess): Promise<WorkspaceInspection> {
    const inspection = this.#inspection.then(async () => {
      const { root } = this.#options.policy;
      const scan = await this.#scanner.scan();
      const masks = planMasks(
        root,
        scan.withheld.filter((entry) => isWithheldAt(access, entry.kind)),
      );
      const nestedRoots = scan.protectedPaths.filter((path) => basename(path) === '.git').map((path) => dirname(path));
      const found = [findRepository(root), ...nestedRoots.filter((path) => path !== root).map(findNestedRepository)];
      const maskedFiles = masks.flatMap((mask) => mask.files);
      const repositories = await this.gitGuard?.updateViews(
        found.filter((repository) => repository !== undefined),
        access,
        maskedFiles,
      );
      return { scan, masks, repositories: repositories ?? [] };
    });
    this.#inspection = inspection.catch(() => {});
    return inspection;
  }

  /** Returns the `.git` entries that have appeared since `initial`, and whose configuration or hooks can run a program. */
  async findUnsafeRepositories(initial: WorkspaceScan): Promise<string[]> {
    const rootEntry = join(this.root, '.git');
    return (await this.#scanner.scan()).protectedPaths.filter(
      (path) =>
        basename(path) === '.git' &&
        path !== rootEntry &&
        !initial.protectedPaths.includes(path) &&
        !isInertGitDirectory(path),
    );
  }

  /** Each level has its own cache, so that a command with read access cannot change what a later build runs. */
  getPrivateDirectories(access: SandboxAccess): PrivateDirectories {
    const { policy, cacheDirectory, sessionDirectory } = this.#options;
    const project = hash('sha256', policy.origin).slice(0, 16);
    return { temporary: join(sessionDirectory, 'tmp'), cache: join(cacheDirectory, 'builds', project, access) };
  }

  /** Returns the rules for everything around the workspace, and for the workspace as a whole. */
  async createOuterRules(access: SandboxAccess): Promise<PathRule[]> {
    const { policy, env, waybillHome } = this.#options;
    const { root } = policy;
    const rules = access === 'host' ? [] : createConfinedRules(env, this.getPrivateDirectories(access));
    const repository = findRepository(root);
    if (access !== 'host') {
      const isHidden = (path: string): boolean => !isPathVisible(rules, path);
      // Other checkouts have their own copies of the withheld files.
      const checkouts = [policy.origin, ...(repository ? listWorkingTrees(repository) : [])].filter(
        (path) => !isAtOrUnder(path, root),
      );
      hideDirectories(rules, [waybillHome, ...checkouts]);
      this.#toolchainPaths ??= findToolchainPaths(env, { home: getUserHome(env), workspace: root, isHidden });
      const configFiles = (await this.getGitConfig()).files.filter((path) => !isAtOrUnder(path, root));
      const gitDirectories = repository
        ? [repository.commonDirectory, repository.gitDirectory, ...repository.objectDirectories]
        : [];
      exposePaths(rules, [...this.#toolchainPaths, ...policy.allowRead], 'read');
      exposePaths(rules, policy.allowWrite, access);
      hideDirectories(rules, checkouts);
      exposePaths(
        rules,
        [...gitDirectories, ...configFiles].filter((path) => !isAtOrUnder(path, root)),
        'read',
      );
    }
    hideDirectories(rules, [waybillHome]);
    return [...rules, { type: access === 'read' ? 'read' : 'write', path: root }];
  }

  getGitConfig(): ReturnType<typeof findGitConfigPaths> {
    const { policy, env } = this.#options;
    if (!this.#git) return Promise.resolve({ files: [] });
    return (this.#gitConfig ??= findGitConfigPaths(this.#git, { cwd: policy.root, env, home: getUserHome(env) }));
  }

  /** Git runs with read access and no masks, and can write only `writableDirectories`. */
  #createGitRunner(repository: Repository, writableDirectories: string[]): GitRunner {
    const { policy, sessionDirectory, signal, createWrapper } = this.#options;
    return async (args, { input, indexFile, objectDirectory } = {}) => {
      const rules = await this.createOuterRules('read');
      if (repository.root !== policy.root) {
        hideDirectories(rules, findRepository(policy.root)?.objectDirectories ?? []);
        exposePaths(rules, [repository.gitDirectory], 'read');
      }
      for (const path of writableDirectories) mkdirSync(path, { recursive: true });
      rules.push(...writableDirectories.map((path): PathRule => ({ type: 'write', path: findRealPath(path)! })));
      const env = {
        ...createConfinedEnv(this.#options.env, this.getPrivateDirectories('read')),
        GIT_INDEX_FILE: indexFile,
        GIT_OBJECT_DIRECTORY: objectDirectory,
        GIT_ALTERNATE_OBJECT_DIRECTORIES: objectDirectory && JSON.stringify(repository.objectDirectories[0]),
        GIT_NO_LAZY_FETCH: '1',
      };
      const directory = mkdtempSync(join(sessionDirectory, 'git-process-'));
      try {
        const cwd = repository.root;
        const wrapper = await createWrapper({ access: 'read', cwd, rules, pinnedDirectories: [], env }, directory);
        return await runWrappedGit(this.#git!, args, { cwd, env, wrapper, input, signal });
      } finally {
        rmSync(directory, { recursive: true, force: true });
      }
    };
  }
}
