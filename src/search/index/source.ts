// The index's access to a workspace, under the same rules that apply to a file which is sent.
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { getLatestProjectTree, walkProjectTree } from '../../config/project-tree.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { addKnownValueFindings, createCharsetLookup, findSecretOmission } from '../../context/derive/screening.ts';
import { createFileLocator } from '../../context/selection/locator.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { getWorkspaceRedactor } from '../../secrets/redactor.ts';
import { findSecrets } from '../../secrets/scanner.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { findGeneratedFiles } from '../../workspace/fs/generated.ts';
import { listFiles } from '../../workspace/fs/list-files.ts';
import { readResolvedFile } from '../../workspace/fs/read.ts';
import { tryRunGit } from '../../workspace/git/exec.ts';
import { decodeFileBytes } from '../../workspace/text/charset/decode.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { getFileFormat, hasBinaryExtension } from '../analysis/file-role.ts';

/** A catalog repeats the program's messages in another language, which would multiply the vocabulary of the index. */
const TRANSLATION_CATALOG = /\.(?:po|xlf|xliff)$/;
const INDEXED_CATALOG_CHARS = 500;

export interface IndexSource {
  /** Absolute. */
  root: string;
  /** Lists the files that are not ignored. */
  listFiles(): Promise<string[]>;
  /**
   * Returns a checksum of the names in the tree, which is cheaper than listing the files and changes whenever the
   * listing does, unless a `.gitignore` was edited. Returns null if the tree is too large to walk.
   */
  getTreeSignature(): number | null;
  /** Returns false for a path that is withheld or has the extension of a binary format. */
  isIndexable(this: void, path: string): boolean;
  findGeneratedFiles(paths: string[]): Promise<Set<string>>;
  /** Returns null for an unreadable file, a symlink, and a hard link to a withheld file. */
  readBytes(path: string): Uint8Array | null;
  /** Returns the text to index, or null if it cannot be decoded or has a credential that the user has not allowed. */
  decodeText(path: string, bytes: Uint8Array): Promise<string | null>;
  /** Returns the standard output of a git command, or null if it fails or the workspace has no repository. */
  runGit(args: string[], input?: string): Promise<string | null>;
}

/** Set `isScopeNew` if `scope` has just been loaded, so that the directory walk for its settings can be reused. */
export function createIndexSource(scope: WorkspaceContext, { isScopeNew = false } = {}): IndexSource {
  const { root } = scope.workspace;
  const checkWithheld = createDenyListChecker(scope.settings);
  const getDeclaredCharset = createCharsetLookup(scope.settings);
  const locator = createFileLocator(scope.workspace);
  return {
    root,
    listFiles: () => listFiles(root),
    isIndexable: (path) => !hasBinaryExtension(path) && !checkWithheld(path),
    findGeneratedFiles: (paths) => findGeneratedFiles(root, paths),

    getTreeSignature() {
      const tree = isScopeNew ? getLatestProjectTree(root) : walkProjectTree(root);
      if (tree.length >= LIMITS.projectDirectories) return null;
      const gitFiles = ['.git/index', '.git/info/exclude'].map((path) => getStatSignature(root, path));
      return crc32(JSON.stringify([root, gitFiles, tree.map(({ directory, fileNames }) => [directory, fileNames])]));
    },

    readBytes(path) {
      const file = locator.locateListedPath(path);
      if (!file.ok || file.path !== path || (file.links !== 1 && findHardLinkOmission(scope, path))) return null;
      const content = readResolvedFile(file);
      return content.ok ? content.bytes : null;
    },

    async decodeText(path, bytes) {
      const decoded = await decodeFileBytes(bytes, { declared: getDeclaredCharset(path), path });
      if (!decoded.ok) return null;
      const text = decodeUtf8(decoded.utf8);
      const findings = addKnownValueFindings(scope, decoded.utf8, await findSecrets(text, path));
      if (findSecretOmission(scope, path, findings)) return null;
      return (findings.length > 0 ? await getWorkspaceRedactor(scope).redactText(text) : text).slice(
        0,
        getIndexedLength(path),
      );
    },

    async runGit(args, input) {
      if (!existsSync(join(root, '.git'))) return null;
      // In a partial clone, git would otherwise download the objects that it lacks.
      const { code, stdout } = await tryRunGit(root, args, { input, env: { GIT_NO_LAZY_FETCH: '1' } });
      return code === 0 ? stdout.toString() : null;
    },
  };
}

function getIndexedLength(path: string): number {
  if (TRANSLATION_CATALOG.test(path)) return INDEXED_CATALOG_CHARS;
  return getFileFormat(path) === 'data' ? LIMITS.indexedDataChars : LIMITS.indexedFileChars;
}

/** Returns -1 for a file that cannot be accessed. The change time detects writes that restore the modification time. */
export function getStatSignature(root: string, path: string): number {
  try {
    const stats = lstatSync(`${root}/${path}`);
    return stats.mtimeMs + stats.ctimeMs + stats.size * 1009;
  } catch {
    return -1;
  }
}
