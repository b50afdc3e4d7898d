import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

type Files = Record<string, string | Uint8Array>;

/** Creates a temporary directory that is removed when the test ends. */
export function createTempDirectory() {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'waybill-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  return directory;
}

/** Creates a directory that contains `files` and is not a git repository. */
export function createTestDirectory(files: Files = {}, root = createTempDirectory()) {
  const write = (newFiles: Files) => {
    for (const [path, content] of Object.entries(newFiles)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
  };
  write(files);
  return {
    root,
    write,
    workspace: { origin: root, root, kind: 'checkout' as const },
    path: (path: string) => join(root, path),
    read: (path: string) => readFileSync(join(root, path), 'utf8'),
    bytes: (path: string) => readFileSync(join(root, path)),
    remove: (path: string) => rmSync(join(root, path), { recursive: true }),
  };
}

/** Creates a real git repository with `files` committed. */
export function createTestRepo(files: Files = {}) {
  const directory = createTestDirectory(files);
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: directory.root, encoding: 'utf8', stdio: 'pipe' });
  const commit = () => {
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', 'Change');
  };
  git('init', '-q', '-b', 'main');
  commit();
  return { ...directory, git, commit };
}
