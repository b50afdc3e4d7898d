import type { SandboxAccess } from '../../contracts/commands.ts';
import type { Env } from '../../contracts/settings.ts';

/** Installed packages contain files that are named like keys and are not secret, such as `cacert.pem`. */
export const DEPENDENCY_DIRECTORY_PATTERN = /(?:^|\/)(?:node_modules|site-packages)(?:\/|$)/;

/** An `env` file is readable with host access. A `secret` file is not readable at any level. */
export type WithheldKind = 'env' | 'secret';

export interface WithheldRules {
  /** Classifies a workspace-relative path by its name. Returns null if it is not withheld. */
  classifyPath(path: string): WithheldKind | null;
  /** Changes whenever `classifyPath` may give other results. */
  key: string;
  /** Whether a rule names files inside a dependency directory, which is otherwise not scanned. */
  scansDependencies: boolean;
}

/** What the sandbox confines, for one workspace. All paths are absolute. */
export interface SandboxPolicy {
  /** The real path of the workspace. */
  root: string;
  /** The project's checkout, which differs from `root` in a worktree. */
  origin: string;
  rules: WithheldRules;
  allowRead: string[];
  allowWrite: string[];
  allowDomains: string[];
}

/**
 * One rule of a sandbox's file system. A deeper path overrides its ancestors, and a later rule an earlier one for the
 * same path. `hide` empties a directory and `deny` makes a file unreadable. `source` replaces the content of `path`.
 */
export interface PathRule {
  type: 'hide' | 'deny' | 'read' | 'write' | 'symlink';
  path: string;
  source?: string;
}

/** A sandbox for one command, independent of the platform. */
export interface SandboxSpec {
  access: SandboxAccess;
  cwd: string;
  rules: PathRule[];
  /** Directories that must not be renamed, because that would move a masked or protected path. */
  pinnedDirectories: string[];
  env: Env;
}

/** The program that confines a command. The command's own argument vector is appended to `argv`. */
export interface CommandWrapper {
  argv: string[];
  /** Files that the wrapper reads from the descriptors 3, 4 and so on. */
  inputFiles?: string[];
  /** Whether the wrapper starts a PID namespace, which ends every process of the command when the wrapper exits. */
  ownsProcesses?: boolean;
}

export function isWithheldAt(access: SandboxAccess, kind: WithheldKind | null | undefined): boolean {
  return kind === 'secret' || (kind === 'env' && access !== 'host');
}
