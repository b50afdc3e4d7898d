import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { HomePaths } from '../../config/home.ts';
import type { SandboxAccess } from '../../contracts/commands.ts';
import { createOperationError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Env } from '../../contracts/settings.ts';
import { createConfinedEnv, exposePaths, hideDirectories } from './base-rules.ts';
import { explainBlockedAccess } from './blocked-hints.ts';
import { createBubblewrapWrapper } from './bubblewrap.ts';
import { openSandboxNetwork, type SandboxNetwork } from './network.ts';
import { findCoveringRule, isPathVisible } from './path-rules.ts';
import { findRealPath, isAtOrUnder, listAncestors } from './paths.ts';
import type { CommandWrapper, PathRule, SandboxPolicy, SandboxSpec } from './policy.ts';
import { moveToQuarantine, PROTECTED_NAMES, protectMissingPaths } from './protected-paths.ts';
import { createSessionDirectory, RECOVERY_SCRIPT, type SessionDirectory } from './session-directory.ts';
import { quoteShellWord } from './shell-quote.ts';
import { createMaskRules } from './withheld-rules.ts';
import { type WorkspaceInspection, WorkspaceSandbox } from './workspace-sandbox.ts';

export interface SandboxRequest {
  policy: SandboxPolicy;
  env: Env;
  access: SandboxAccess;
  background: boolean;
}

/** The sandbox of one command. */
export interface Confinement {
  wrapper: CommandWrapper;
  env: Env;
  /** Returns why the running command must stop: its mounts no longer cover what is withheld or protected. */
  findStopReason(): Promise<string | undefined>;
  /** Returns hints about what the sandbox blocked, given the command's `output`. */
  explain(output: string): string[];
  /** Call once, after the command has ended. Returns notes for the model. */
  finish(): Promise<string[]>;
}

/** Confines the commands of one thread, which share a temporary directory and, with write access, a loopback. */
export class Sandbox {
  readonly #program: string;
  readonly #home: HomePaths;
  readonly #quarantineDirectory: string;
  readonly #session: SessionDirectory;
  readonly #closing = new AbortController();
  readonly #workspaces = new Map<string, WorkspaceSandbox>();
  readonly #networks = new Map<string, SandboxNetwork>();
  #latestWorkspace: WorkspaceSandbox | undefined;

  /** `program` comes from `probeSandbox`. */
  constructor(program: string, home: HomePaths) {
    this.#program = program;
    this.#home = home;
    this.#quarantineDirectory = join(home.root, 'quarantine');
    this.#session = createSessionDirectory(join(home.root, 'sandbox'));
  }

  async confine(request: SandboxRequest): Promise<Confinement> {
    const { policy, access, background } = request;
    const { root } = policy;
    const workspace = (this.#latestWorkspace = this.#getWorkspace(request));
    const network = await this.#getNetwork(request);
    const rules = await workspace.createOuterRules(access);
    const inspection = await workspace.inspect(access);
    const { masks, repositories } = inspection;
    if (masks.some((mask) => mask.path === root)) {
      const message = `${root} cannot be listed, or has more than ${LIMITS.sandboxMounts} withheld files in separate places.`;
      throw createOperationError('sandbox_failed', message, 'Withhold whole directories in never_send.');
    }

    const directory = mkdtempSync(join(this.#session.path, 'command-'));
    if (access !== 'host') hideUnusedSubmodules(rules, root, inspection);
    const protectedRoot =
      access === 'write' && process.platform === 'linux' ? this.#protectRoot(root, background, directory) : undefined;
    const protectedPaths = access === 'write' ? await listProtectedPaths(root, workspace, inspection) : [];
    rules.push(...protectedPaths.map((path): PathRule => ({ type: 'read', path })));
    const git = workspace.gitGuard?.protect(repositories, { directory, mayWriteGit: access === 'host' && !background });
    const visibleMasks = masks.filter((mask) => isPathVisible(rules, mask.path));
    rules.push(...(git?.rules ?? []));
    rules.push(...createMaskRules(visibleMasks, git?.modifiedFiles ?? new Set(), join(this.#session.path, 'masks')));

    const fixedPaths = access === 'read' ? [] : [...masks.map((mask) => mask.path), ...protectedPaths];
    const env = {
      ...(access === 'host' ? request.env : createConfinedEnv(request.env, workspace.getPrivateDirectories(access))),
      ...network?.env,
      ...git?.env,
    };
    const pinnedDirectories = [...new Set(fixedPaths.flatMap((path) => listAncestors(path, root)))];
    const wrapper = await this.#createWrapper({ access, cwd: root, rules, pinnedDirectories, env }, directory, network);
    const notes = masks
      .filter((mask) => mask.isCollapsed)
      .map(
        (mask) =>
          `All of ${relative(root, mask.path)} is unreadable: it has too many withheld files to mask one by one.`,
      );
    const quarantineNewPaths = async (): Promise<string[]> => {
      if (access !== 'write') return [];
      const repositoryNotes = (await workspace.findUnsafeRepositories(inspection.scan)).map((path) => {
        const destination = moveToQuarantine(path, this.#quarantineDirectory);
        return `${relative(root, path)} could make git run a program outside the sandbox, so it was moved to ${destination}. Create it with access "host".`;
      });
      return [...repositoryNotes, ...(protectedRoot?.quarantineNewPaths() ?? [])];
    };
    return {
      wrapper,
      env,
      findStopReason: async () => {
        const [quarantineNote] = await quarantineNewPaths();
        if (quarantineNote) return quarantineNote;
        const current = await this.#getCurrentWorkspace(root, workspace).inspect(access);
        const exposed = findExposedPath(inspection, current);
        return (
          exposed &&
          `The command was stopped, because its sandbox does not mask the new withheld content in ${relative(root, exposed) || 'the git objects'}. Start it again.`
        );
      },
      explain: (output) =>
        explainBlockedAccess(output, {
          access,
          maskedPaths: masks.map((mask) => relative(root, mask.path)),
          isHidden: (path) => findCoveringRule(rules, path)?.type === 'hide',
          blockedHosts: network?.takeBlockedHosts() ?? [],
        }),
      finish: async () => {
        try {
          return [...notes, ...(await quarantineNewPaths()), ...((await git?.finish()) ?? [])];
        } finally {
          protectedRoot?.release();
          rmSync(directory, { recursive: true, force: true });
        }
      },
    };
  }

  /** Call after every command has ended. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const network of this.#networks.values()) network.close();
    await this.#session.remove();
  }

  /** A running command is checked against the newest `never_send` rules of its workspace. */
  #getCurrentWorkspace(root: string, own: WorkspaceSandbox): WorkspaceSandbox {
    return this.#latestWorkspace?.root === root ? this.#latestWorkspace : own;
  }

  #getWorkspace({ policy, env }: SandboxRequest): WorkspaceSandbox {
    return this.#workspaces.getOrInsertComputed(JSON.stringify(policy), () => {
      const cacheDirectory = join(this.#home.cache, 'sandbox');
      mkdirSync(cacheDirectory, { recursive: true });
      return new WorkspaceSandbox({
        policy,
        env,
        waybillHome: this.#home.root,
        cacheDirectory: realpathSync(cacheDirectory),
        sessionDirectory: mkdtempSync(join(this.#session.path, 'workspace-')),
        signal: this.#closing.signal,
        createWrapper: (spec, directory) => this.#createWrapper(spec, directory),
      });
    });
  }

  /** Until a background command or an allowed domain needs the shared network, each command gets an empty one. */
  async #getNetwork({ policy, env, access, background }: SandboxRequest): Promise<SandboxNetwork | undefined> {
    if (access !== 'write') return undefined;
    const { allowDomains } = policy;
    const key = allowDomains.join();
    if (!this.#networks.has(key) && (background || allowDomains.length > 0))
      this.#networks.set(key, await openSandboxNetwork(this.#program, policy, env));
    return this.#networks.get(key);
  }

  async #createWrapper(spec: SandboxSpec, directory: string, network?: SandboxNetwork): Promise<CommandWrapper> {
    if (process.platform === 'darwin')
      return (await import('./seatbelt.ts')).createSeatbeltWrapper(spec, network?.proxyPort);
    return createBubblewrapWrapper(spec, { program: this.#program, directory, joinNetworkArgv: network?.joinArgv });
  }

  #protectRoot(root: string, background: boolean, directory: string): ReturnType<typeof protectMissingPaths> {
    const protectedRoot = protectMissingPaths(root, {
      background,
      stateDirectory: join(this.#home.root, 'sandbox', 'placeholders'),
      quarantineDirectory: this.#quarantineDirectory,
    });
    if (protectedRoot.placeholders.length > 0)
      appendFileSync(
        join(directory, RECOVERY_SCRIPT),
        `rmdir ${protectedRoot.placeholders.map(quoteShellWord).join(' ')}\n`,
      );
    return protectedRoot;
  }
}

/** Returns the paths in the workspace that write access leaves read-only. */
async function listProtectedPaths(
  root: string,
  workspace: WorkspaceSandbox,
  { scan, masks, repositories }: WorkspaceInspection,
): Promise<string[]> {
  const { files, hooksDirectory } = await workspace.getGitConfig();
  const rootPaths = PROTECTED_NAMES.map((name) => join(root, name));
  const paths = [
    ...rootPaths,
    ...scan.protectedPaths,
    ...repositories.flatMap(({ repository }) => [repository.commonDirectory]),
    ...files.filter((path) => !/(?:ignore|attributes|exclude)$/.test(path)),
    ...(hooksDirectory ? [hooksDirectory] : []),
    ...scan.externallyLinkedPaths.slice(0, LIMITS.sandboxMounts),
  ].flatMap((path) => findRealPath(path) ?? []);
  // Seatbelt can deny the creation of a path, and bubblewrap cannot.
  const candidates = new Set(
    [...paths, ...(process.platform === 'darwin' ? rootPaths : [])].filter(
      (path) => path !== root && isAtOrUnder(path, root),
    ),
  );
  return [...candidates].filter(
    (path) =>
      !listAncestors(path, root).some((ancestor) => candidates.has(ancestor)) &&
      !masks.some((mask) => isAtOrUnder(path, mask.path)),
  );
}

/** A submodule that is not checked out in this workspace has objects that were not checked for withheld files. */
function hideUnusedSubmodules(rules: PathRule[], root: string, { repositories }: WorkspaceInspection): void {
  const [first, ...nested] = repositories.map(({ repository }) => repository);
  if (first?.root !== root) return;
  const modules = join(first.commonDirectory, 'modules');
  hideDirectories(rules, [modules]);
  exposePaths(
    rules,
    nested.map(({ gitDirectory }) => gitDirectory).filter((path) => isAtOrUnder(path, modules)),
    'read',
  );
}

/**
 * Returns a path that `current` withholds and the mounts for `initial` do not cover. A mount is attached to an inode,
 * so it also stops covering a file that an editor has replaced.
 */
function findExposedPath(initial: WorkspaceInspection, current: WorkspaceInspection): string | undefined {
  const covered = new Set(initial.masks.map(({ path, identity }) => path + identity));
  const exposedMask = current.masks.find(({ path, identity }) => !covered.has(path + identity));
  // A filtered object directory is updated in place, so only a command that sees the real one is affected.
  const exposedRepository = current.repositories.find(
    ({ repository, view }) =>
      view?.filteredObjects &&
      view.filteredObjects !==
        initial.repositories.find((other) => other.repository.root === repository.root)?.view?.filteredObjects,
  );
  return exposedMask?.path ?? exposedRepository?.repository.root;
}
