// A restore replaces the store and config.toml, and no system call replaces two files atomically. So it first writes a
// journal with the config, which takes effect once the store that it identifies is in place. The next process that
// finds the journal completes the restore.
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomic } from '../util/atomic-write.ts';
import type { HomePaths } from './home.ts';

/** Records the `config` that belongs to the store at `stagedStorePath`, which is about to be renamed into place. */
export function writeRestoreJournal(home: HomePaths, stagedStorePath: string, config: Buffer): void {
  writeAtomic(getJournalPath(home), JSON.stringify([readInode(stagedStorePath), config.toString('base64')]), {
    mode: 0o600,
  });
}

export function completePendingRestore(home: HomePaths): void {
  const journalPath = getJournalPath(home);
  if (!existsSync(journalPath)) return;
  try {
    const [storeInode, config]: [string, string] = JSON.parse(readFileSync(journalPath, 'utf8'));
    if (storeInode === readInode(home.store)) writeAtomic(home.config, Buffer.from(config, 'base64'), { mode: 0o600 });
  } finally {
    rmSync(journalPath, { force: true });
  }
}

function getJournalPath(home: HomePaths): string {
  return join(home.root, 'restoring.json');
}

/** Returns the inode number of `file`, which a rename preserves. */
function readInode(file: string): string {
  return String(statSync(file, { bigint: true, throwIfNoEntry: false })?.ino);
}
