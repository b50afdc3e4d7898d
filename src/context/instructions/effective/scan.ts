import { posix } from 'node:path';
import type { InstructionLoad, LoadStatus } from '../../../contracts/instructions.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { WorkspaceContext } from '../../../contracts/runner.ts';
import { listFiles } from '../../../workspace/fs/list-files.ts';
import { createRuleReader, type RuleReader } from '../rules/reader.ts';
import { collectAncestorDirectories } from '../../../workspace/fs/ancestors.ts';
import { RULE_FILE_NAMES } from '../rules/discovery.ts';
import { AGENT_RULES } from './agent-rules.ts';

/** A scan of one workspace, shared by the instruction loaders of all agents. */
export interface InstructionScan {
  scope: WorkspaceContext;
  reader: RuleReader;
  /** The directories from the workspace root down to the agent's working directory. */
  directoryChain: string[];
  /** The files that git does not ignore. */
  files: string[];
  /** The directories that were searched. `truncated` is true if a limit excluded any file. */
  searchedDirectories: Set<string>;
  truncated: boolean;
}

/** One agent's load results by path, in load order. */
export type InstructionLoadMap = Map<string, InstructionLoad>;

/** Creates a scan of the workspace root and the files that it references, without listing files. */
export function createRootScan(scope: WorkspaceContext): InstructionScan {
  return {
    scope,
    reader: createRuleReader(scope),
    directoryChain: ['.'],
    files: [],
    searchedDirectories: new Set(['.']),
    truncated: false,
  };
}

/**
 * Scans the whole workspace. Agents also load git-ignored files, so the file list only determines which directories to
 * search.
 */
export async function createFullScan(scope: WorkspaceContext, directory: string): Promise<InstructionScan> {
  const directoryChain = ['.', ...(directory === '.' ? [] : collectAncestorDirectories([`${directory}/`]))];
  const scan = {
    ...createRootScan(scope),
    directoryChain,
    files: await listFiles(scope.workspace.root),
    searchedDirectories: new Set(directoryChain),
  };
  const agents = Object.values(AGENT_RULES);
  addSearchDirectories(scan, [
    ...RULE_FILE_NAMES,
    ...agents.flatMap((rules) => [...rules.names, ...(rules.fallbackNames ?? [])]),
  ]);
  return scan;
}

/**
 * Adds to `scan.searchedDirectories` each directory that contains a listed file with one of `names`, or an agent's
 * configuration directory.
 */
export function addSearchDirectories(scan: InstructionScan, names: string[]): void {
  const fileNames = new Set(names);
  for (const path of scan.files) {
    const agentDirectoryMatch = /(?:^|\/)\.(?:claude|cursor|github)\//.exec(path);
    if (!agentDirectoryMatch && !fileNames.has(path.slice(path.lastIndexOf('/') + 1))) continue;
    const directory = agentDirectoryMatch ? path.slice(0, agentDirectoryMatch.index) || '.' : posix.dirname(path);
    if (scan.searchedDirectories.size < LIMITS.instructionDirectories) scan.searchedDirectories.add(directory);
    else if (!scan.searchedDirectories.has(directory)) scan.truncated = true;
  }
}

/** Lists every file under the rules directory `directory`, sorted. The depth limit also stops symlink cycles. */
export function listRuleFiles(scan: InstructionScan, directory: string): string[] {
  const paths: string[] = [];
  let entryCount = 0;
  const visitDirectory = (path: string, depth: number) => {
    const names = scan.reader.list(path);
    // A symlink that points outside the workspace is listed instead of its contents.
    if (!Array.isArray(names)) return void paths.push(path);
    for (const name of names) {
      if (++entryCount > LIMITS.instructionRuleFiles || depth > 8) return void (scan.truncated = true);
      if (scan.reader.getKind(`${path}/${name}`) === 'folder') visitDirectory(`${path}/${name}`, depth + 1);
      else paths.push(`${path}/${name}`);
    }
  };
  visitDirectory(directory, 0);
  return paths;
}

export function createInstructionLoad(
  status: LoadStatus,
  code: string | null,
  reason: string,
  overrides: Partial<InstructionLoad> = {},
): InstructionLoad {
  return { status, code, reason, scope: '.', loaded_bytes: 0, related: null, ...overrides };
}

export function isLoadedAtStart({ status }: InstructionLoad): boolean {
  return status === 'included' || status === 'partial';
}
