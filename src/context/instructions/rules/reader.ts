import { lstatSync, readdirSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { getErrorCode } from '../../../contracts/errors.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import { HOME_PREFIX, type Digest, type Omission, type OmittedResult } from '../../../contracts/waybill.ts';
import { decodeFileBytes } from '../../../workspace/text/charset/decode.ts';
import { computeDigest } from '../../../util/digest.ts';
import { resolveConfinedPath } from '../../../workspace/fs/paths.ts';
import { readConfinedFile, type FileBytes } from '../../../workspace/fs/read.ts';
import { decodeUtf8 } from '../../../util/utf8.ts';
import { createCharsetLookup } from '../../derive/screening.ts';
import { findHardLinkOmission } from '../../../secrets/withheld-files.ts';
import { createDenyListChecker } from '../../../secrets/deny-list.ts';
import { readPersonalFile } from '../personal.ts';

/** A decoded rule file. `path` is its real path. */
export interface RuleFile {
  ok: true;
  path: string;
  size: number;
  digest: Digest;
  text: string;
  charset: string | null;
  /** The link target, if the file is a symlink that git checked out as text. */
  symlinkTarget?: string;
}

export type RuleReadResult = RuleFile | { ok: false; path: string; size: number | null; omission: Omission };

/** Reads instruction files for one scan, each at most once. A withheld file is never opened. */
export interface RuleReader {
  /** The text that makes one of its paths an item's ID: empty for the workspace, or `HOME_PREFIX`. */
  prefix: string;
  /** Also returns true for a broken symlink. */
  has(path: string): boolean;
  getKind(path: string): 'file' | 'folder' | null;
  /** Returns the sorted entry names of `directory`, or an empty list if it does not exist. */
  list(directory: string): string[] | Omission;
  read(path: string): Promise<RuleReadResult>;
}

/** The directory that a reader's paths are relative to, with the rules for access to it. */
interface ReaderSource {
  root: string;
  prefix: string;
  readFile(rawPath: string): FileBytes | OmittedResult;
  resolveDirectory(path: string): { ok: true; absolute: string } | OmittedResult;
}

export function createRuleReader(scope: WorkspaceContext): RuleReader {
  const { workspace } = scope;
  const checkWithheld = createDenyListChecker(scope.settings);
  return createReader(scope, {
    root: workspace.root,
    prefix: '',
    readFile(rawPath) {
      const resolved = resolveConfinedPath(workspace, rawPath);
      if (!resolved.ok) return resolved;
      const omission =
        checkWithheld(rawPath) ?? checkWithheld(resolved.path) ?? findHardLinkOmission(scope, resolved.path);
      return omission ? { ok: false, omission } : readConfinedFile(workspace, resolved.path);
    },
    resolveDirectory: (path) => resolveConfinedPath(workspace, path),
  });
}

/** Creates a reader for paths relative to `WAYBILL_HOME`. Returns null if `scope` has no personal directory. */
export function createPersonalReader(scope: WorkspaceContext): RuleReader | null {
  const root = scope.personalDirectory;
  if (root === undefined) return null;
  return createReader(scope, {
    root,
    prefix: HOME_PREFIX,
    readFile(path) {
      const file = readPersonalFile(scope, HOME_PREFIX + path);
      return file.ok ? { ...file, path } : file;
    },
    resolveDirectory: (path) => ({ ok: true, absolute: join(root, path) }),
  });
}

function createReader(scope: WorkspaceContext, { root, prefix, readFile, resolveDirectory }: ReaderSource): RuleReader {
  const getDeclaredCharset = createCharsetLookup(scope.settings);
  const reads = new Map<string, Promise<RuleReadResult>>();
  const tryStat = (path: string, statFunction = statSync) => {
    try {
      return statFunction(join(root, path), { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  };
  const getKind: RuleReader['getKind'] = (path) => {
    const stats = tryStat(path);
    return stats ? (stats.isDirectory() ? 'folder' : 'file') : null;
  };

  async function readRuleFile(rawPath: string): Promise<RuleReadResult> {
    const file = readFile(rawPath);
    if (!file.ok) {
      const size = file.omission.code === 'outside_workspace' ? null : (tryStat(rawPath)?.size ?? null);
      return { ok: false, path: rawPath, size, omission: file.omission };
    }
    const { path } = file;
    const size = file.bytes.length;
    const decoded = await decodeFileBytes(file.bytes, {
      declared: getDeclaredCharset(path),
      path,
    });
    if (!decoded.ok) return { ok: false, path, size, omission: decoded.omission };
    const text = decodeUtf8(decoded.utf8);
    const target = parseTextSymlink(path, text);
    const symlinkTarget = target && getKind(target) === 'file' ? target : undefined;
    return {
      ok: true,
      path,
      size,
      digest: computeDigest(file.bytes),
      text,
      charset: decoded.encoding.charset,
      symlinkTarget,
    };
  }

  return {
    prefix,
    has: (path) => tryStat(path, lstatSync) !== undefined,
    getKind,
    list(directory) {
      if (getKind(directory) !== 'folder') return [];
      const resolved = resolveDirectory(directory);
      if (!resolved.ok) return resolved.omission;
      try {
        return readdirSync(resolved.absolute).sort();
      } catch (error) {
        return {
          code: 'unreadable',
          message: `${directory} cannot be listed: ${getErrorCode(error)}.`,
          remedy: 'Check its permissions.',
        };
      }
    },
    read(path) {
      if (!reads.has(path)) reads.set(path, readRuleFile(path));
      return reads.get(path)!;
    },
  };
}

export function createTextSymlinkOmission(path: string, target: string): Omission {
  return {
    code: 'unsupported',
    message: `${path} is a symlink to ${target} that git checked out as a text file, so it contains only that path and no rules.`,
    remedy: `Check it out again with core.symlinks=true, or replace its text with an @import of ${target}.`,
  };
}

/**
 * Returns the link target if `text` looks like a symlink checked out with core.symlinks=false: a file that contains
 * only the target.
 */
function parseTextSymlink(path: string, text: string): string | undefined {
  const rawTarget = text.length <= 1024 ? text.trim() : '';
  if (rawTarget === '' || rawTarget.includes('\n') || rawTarget.startsWith('/')) return undefined;
  const target = posix.join(posix.dirname(path), rawTarget);
  return target === path ? undefined : target;
}
