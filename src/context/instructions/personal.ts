// The user's own rules, skills and prompt commands. WAYBILL_HOME also holds keys and threads, so only these are readable.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix, sep } from 'node:path';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createOmittedResult, HOME_PREFIX, type OmittedResult } from '../../contracts/waybill.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { convertFileErrorToOmission } from '../../workspace/fs/paths.ts';
import { readConfinedFile, type FileBytes } from '../../workspace/fs/read.ts';

const MARKDOWN_FILE = /\.(?:md|markdown)$/i;
const STATE_DIRECTORY = /^(?:\.\.|worktrees|cache|tmp)(?:\/|$)/;

export const SKILL_FILE_NAMES = ['SKILL.md', 'skill.md'];

/**
 * Reads a `home://` path: a Markdown file, or any file inside a skill. Symlinks to Markdown files and to skills are
 * followed, because users link these from their dotfiles.
 */
export function readPersonalFile(
  { personalDirectory, settings }: Pick<WorkspaceContext, 'personalDirectory' | 'settings'>,
  rawPath: string,
): FileBytes | OmittedResult {
  const relativePath = posix.normalize(rawPath.slice(HOME_PREFIX.length).replaceAll('\\', '/')).replace(/^\/+/, '');
  const path = HOME_PREFIX + relativePath;
  const refusal = createOmittedResult(
    'outside_workspace',
    `${path} is not a personal rule, skill or command.`,
    'Use a Markdown file in WAYBILL_HOME, or a file inside a skill.',
  );
  if (!personalDirectory || STATE_DIRECTORY.test(relativePath.toLowerCase())) return refusal;
  try {
    const target = realpathSync.native(join(personalDirectory, relativePath));
    const skillRoot = findSkillRoot(personalDirectory, relativePath);
    if (!MARKDOWN_FILE.test(target) && !(skillRoot && target.startsWith(skillRoot + sep))) return refusal;
    const checkWithheld = createDenyListChecker(settings);
    const omission = checkWithheld(relativePath) ?? checkWithheld(basename(target));
    if (omission) return { ok: false, omission };
    const root = dirname(target);
    const file = readConfinedFile({ origin: root, root, kind: 'checkout' }, basename(target));
    return file.ok ? { ...file, path } : file;
  } catch (error) {
    return convertFileErrorToOmission(path, error);
  }
}

/** Returns the real path of the skill directory that contains `relativePath`. */
function findSkillRoot(personalDirectory: string, relativePath: string): string | undefined {
  for (let path = posix.dirname(relativePath); path.startsWith('skills/'); path = posix.dirname(path)) {
    const directory = join(personalDirectory, path);
    if (SKILL_FILE_NAMES.some((name) => existsSync(join(directory, name)))) return realpathSync.native(directory);
  }
  return undefined;
}
