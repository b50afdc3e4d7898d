import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodePath, findStats } from '../paths.ts';
import { listNames } from './object-files.ts';

/** A section header or a setting that `git init`, `git clone` and `git config user.name` write. None runs a program. */
const INERT_CONFIG_LINE_PATTERN =
  /^\s*(?:\[(?:core|user|init|extensions|(?:remote|branch) "[\w./-]+")]|(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|objectformat|refstorage|defaultbranch|name|email|url|fetch|remote|merge) = [^\\\r]*)?$/i;

/**
 * Whether git can use the `.git` at `path` without running anything that it configures. Waybill and the user's editor
 * run git outside the sandbox, in nested repositories too.
 */
export function isInertGitDirectory(path: string): boolean {
  const config = join(path, 'config');
  if (!findStats(path)?.isDirectory() || !findStats(config)?.isFile() || findStats(join(path, 'commondir')))
    return false;
  const hooks = join(path, 'hooks');
  if (findStats(hooks)?.isSymbolicLink() || listNames(hooks).some((name) => !name.endsWith('.sample'))) return false;
  return readFileSync(encodePath(config), 'utf8')
    .split('\n')
    .every((line) => INERT_CONFIG_LINE_PATTERN.test(line));
}
