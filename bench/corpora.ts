// Real code to measure and test on. Each corpus is built once, as a git repository in the peers cache.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ensureInstalled, installNpmPeer, runInstaller } from '../test/peers/install.ts';

export const CORPORA = ['small', 'medium', 'large'] as const;
export type CorpusName = (typeof CORPORA)[number];

interface CorpusSource {
  from: string;
  to: string;
  /** Tested on paths relative to `from`. */
  match: RegExp;
}

/** Debian 12's Python standard library. Naming packages keeps the list the same whatever a machine has installed. */
const PYTHON_PACKAGES = ['libpython3.11-minimal', 'libpython3.11-stdlib', 'python3-distutils', 'python3-lib2to3'];

const CORPUS_SOURCES: Record<CorpusName, () => CorpusSource[]> = {
  small: () => [{ from: join(ensureRxjsSources(), 'internal/observable'), to: '.', match: /^[^/\\]+\.ts$/ }],
  medium: () => [
    { from: join(installNpmPeer('effect@3.17.7'), 'effect/src'), to: 'effect', match: /\.ts$/ },
    { from: ensureRxjsSources(), to: 'rxjs', match: /\.ts$/ },
    ...PYTHON_PACKAGES.map((name) => ({
      from: join(unpackDebianPackage(name), 'usr/lib/python3.11'),
      to: 'python',
      match: /\.py$/,
    })),
  ],
  large: () => [
    { from: join(unpackDebianPackage('golang-1.19-src'), 'usr/share/go-1.19/src'), to: '.', match: /\.go$/ },
  ],
};

/** Returns the directory of a corpus, and builds it on first use. Treat it as read-only. */
export function ensureCorpus(name: CorpusName): string {
  return ensureInstalled(`corpus-${name}`, (dir) => {
    rmSync(dir, { recursive: true, force: true });
    for (const { from, to, match } of CORPUS_SOURCES[name]()) {
      for (const path of listMatchingFiles(from, match)) {
        const target = join(dir, to, path);
        mkdirSync(dirname(target), { recursive: true });
        copyFileSync(join(from, path), target);
      }
    }
    const identity = ['-c', 'user.name=Waybill', '-c', 'user.email=waybill@example.invalid'];
    for (const command of ['init -q -b main', 'add -A -f', 'commit -q --no-verify --no-gpg-sign -m Corpus']) {
      execFileSync('git', [...identity, '-c', 'core.autocrlf=false', ...command.split(' ')], { cwd: dir });
    }
  });
}

/** Unpacks a Debian package without installing it, and returns the directory that corresponds to `/`. */
export function unpackDebianPackage(name: string): string {
  return ensureInstalled(`deb-${name}`, (dir) => {
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir);
    runInstaller('apt-get', ['download', '-q', name], dir);
    for (const archive of readdirSync(dir)) {
      runInstaller('dpkg-deb', ['-x', archive, '.'], dir);
      rmSync(join(dir, archive));
    }
  });
}

/** Lists the regular files under `directory` whose relative paths match `match`, sorted. */
export function listMatchingFiles(directory: string, match: RegExp): string[] {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(directory, join(entry.parentPath, entry.name)))
    .filter((path) => match.test(path))
    .sort();
}

function ensureRxjsSources(): string {
  return join(installNpmPeer('rxjs@7.8.2'), 'rxjs/src');
}
