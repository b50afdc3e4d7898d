// The user's personal rules, skills and commands in a backup.
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from '../../contracts/limits.ts';

/** `path` is relative to the Waybill home, and `data` is base64. */
export type PersonalFile = { path: string; data: string; executable: boolean } | { path: string; link: string };

const PERSONAL_ENTRIES = ['AGENTS.md', 'skills', 'commands'];

/** Reads the personal files in `homeDirectory`, without following symlinks. Throws if they exceed the size limit. */
export function readPersonalFiles(homeDirectory: string, entries = PERSONAL_ENTRIES): PersonalFile[] {
  let totalBytes = 0;
  const readEntry = (path: string): PersonalFile[] => {
    const absolutePath = join(homeDirectory, path);
    const stats = lstatSync(absolutePath, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return [{ path, link: readlinkSync(absolutePath) }];
    if (stats?.isDirectory())
      return readdirSync(absolutePath)
        .filter((name) => name !== 'node_modules')
        .sort()
        .flatMap((name) => readEntry(`${path}/${name}`));
    if (!stats?.isFile()) return [];
    if ((totalBytes += stats.size) > LIMITS.backupPersonalBytes)
      throw new RangeError(`the personal files exceed ${LIMITS.backupPersonalBytes / 2 ** 20} MiB at ${absolutePath}`);
    return [{ path, data: readFileSync(absolutePath, 'base64'), executable: (stats.mode & 0o100) !== 0 }];
  };
  return entries.flatMap(readEntry);
}

/** Lists the top-level entries, such as `skills`, that `files` contains and that differ from those in `homeDirectory`. */
export function listChangedEntries(homeDirectory: string, files: PersonalFile[]): string[] {
  return PERSONAL_ENTRIES.filter((entry) => {
    const expected = files.filter(({ path }) => path.split('/')[0] === entry);
    try {
      return expected.length > 0 && !isDeepStrictEqual(readPersonalFiles(homeDirectory, [entry]), expected);
    } catch {
      // An unreadable or oversized entry is replaced, and kept like any other.
      return true;
    }
  });
}

/** Returns the first path in `files` that is not a personal file, or that would be written through a symlink. */
export function findInvalidPath(files: PersonalFile[]): string | undefined {
  const foldCase = (path: string): string => path.normalize().toLowerCase();
  const links = new Set(files.flatMap((file) => ('link' in file ? [foldCase(file.path)] : [])));
  return files.find(({ path }) => {
    const names = path.split(process.platform === 'win32' ? /[/\\]/ : '/');
    return (
      !PERSONAL_ENTRIES.includes(names[0]!) ||
      names.some((name, index) => /^\.{0,2}$/.test(name) || links.has(foldCase(names.slice(0, index).join('/'))))
    );
  })?.path;
}

export function writePersonalFiles(directory: string, files: PersonalFile[]): void {
  for (const file of files) {
    const path = join(directory, file.path);
    mkdirSync(dirname(path), { recursive: true });
    if ('link' in file) symlinkSync(file.link, path);
    else writeFileSync(path, Buffer.from(file.data, 'base64'), { flag: 'wx', mode: file.executable ? 0o777 : 0o666 });
  }
}
