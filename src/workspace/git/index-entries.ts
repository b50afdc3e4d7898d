import { readGitRecords } from './exec.ts';

export interface IndexEntry {
  path: string;
  isSubmodule: boolean;
  /** Marked `assume-unchanged` or `skip-worktree`, so git does not report its changes. */
  isUnchecked: boolean;
}

export const GITLINK_MODE = '160000';

export async function listIndexEntries(root: string, signal?: AbortSignal): Promise<IndexEntry[]> {
  // Each record is "TAG MODE OBJECT STAGE\tPATH". A lowercase tag means `assume-unchanged`, and S `skip-worktree`.
  return (await readGitRecords(root, ['ls-files', '-z', '-v', '--stage'], { signal })).map((record) => ({
    path: record.slice(record.indexOf('\t') + 1),
    isSubmodule: record.startsWith(GITLINK_MODE, 2),
    isUnchecked: /^[a-zS]/.test(record),
  }));
}
