// Git prints withheld files from its history too, with text that is no longer on disk.
import { tryRunGit } from '../workspace/git/exec.ts';

type WithheldCheck = (path: string) => unknown;

/** The patterns allow the prefix that `git log --graph` adds to each line. */
const FILE_HEADER = /^([ |*\\/_]*)diff (?:--git|--cc|--combined) (.+)/;
const PATH_HEADER = /^([ |*\\/_]*)(?:---|\+\+\+) ("?(?:[a-z12]\/)[^\t]+)/;
const COMMIT_HEADER = /^[ |*\\/_]*(?:commit |From )?[0-9a-f]{7,64}(?: |$)/;
const METADATA = /^(?:index |(?:new|deleted) file mode |(?:old|new) mode |similarity |(?:rename|copy) (?:from|to) )/;
const CONTENT_COMMAND = /\bgit\b[^|;&\n]*\b(?:blame|annotate|show|cat-file|grep|log|diff|archive)\b/;

export function formatMaskedLine(path: string): string {
  return `[masked: text of ${path}, which is withheld]`;
}

/** Replaces the hunks of withheld files in the diffs among `lines`, in place. Headers stay, to show that they changed. */
export function maskWithheldHunks(lines: string[], isWithheld: WithheldCheck): void {
  let section: { path: string; indent: number } | undefined;
  let isAfterFileHeader = false;
  for (const [index, line] of lines.entries()) {
    const fileHeader = FILE_HEADER.exec(line);
    // A filter such as `grep '^[+-]'` removes the file headers and keeps these.
    const header = fileHeader ?? (isAfterFileHeader ? null : PATH_HEADER.exec(line));
    if (header) {
      const path = splitHeaderPaths(header[2]!).find(isWithheld);
      section = path === undefined ? undefined : { path, indent: header[1]!.length };
      isAfterFileHeader ||= fileHeader !== null;
    } else if (section) {
      const content = line.slice(section.indent);
      if (COMMIT_HEADER.test(line) && !/^[ +-]/.test(content)) section = undefined;
      else if (content !== '' && !METADATA.test(content)) lines[index] = formatMaskedLine(section.path);
    }
  }
}

/** Lists the withheld paths that a git `command` names, or that prefix `lines` as in the output of `git grep`. */
export function listWithheldGitPaths(command: string, lines: string[], isWithheld: WithheldCheck): string[] {
  if (!CONTENT_COMMAND.test(command)) return [];
  const words = Array.from(
    command.matchAll(/"([^"]*)"|'([^']*)'|[^\s"'|;&()<>]+/g),
    (match) => match[1] ?? match[2] ?? match[0],
  );
  const prefixes = /\bgrep\b/.test(command) ? lines.flatMap((line) => line.split(':', 2)) : [];
  return [...new Set([...words.map((word) => word.replace(/^.*:|^\.\//g, '')), ...prefixes])].filter(
    (path) => path !== '' && !path.startsWith('-') && !/[$*]/.test(path) && isWithheld(path),
  );
}

/** Returns every line that `path`, in any directory, has had in a commit or a stash of the repository at `root`. */
export async function readHistoricalText(root: string, path: string): Promise<string> {
  const options = ['--all', '--reflog', '--format=', '--patch', '--unified=0', '--diff-merges=first-parent', '--text'];
  const plainOutput = ['--no-color', '--no-ext-diff', '--no-textconv', '--no-renames'];
  const { stdout } = await tryRunGit(root, ['log', ...options, ...plainOutput, '--', `:(literal)${path}`, `*/${path}`]);
  return Array.from(stdout.toString().matchAll(/^\+(?!\+\+ )(.*)/gm), ([, line]) => line).join('\n');
}

/** Returns every path that the header `text` may name, with and without a prefix such as `a/`. */
function splitHeaderPaths(text: string): string[] {
  const unquoted = unescapeGitPath(text.trimEnd()).replaceAll('"', '');
  // A path may contain spaces, so each space may be the one between the two paths.
  const halves = [...unquoted.matchAll(/ /g)].flatMap(({ index }) => [
    unquoted.slice(0, index),
    unquoted.slice(index + 1),
  ]);
  return [...halves, unquoted].flatMap((path) => [path.replace(/^[a-z12]\//, ''), path]);
}

/** Git writes each non-ASCII byte of a path as an octal escape. */
function unescapeGitPath(text: string): string {
  return text.replace(/(?:\\[0-3][0-7]{2})+/g, (escapes) =>
    Buffer.from(escapes.match(/\d+/g)!.map((octal) => parseInt(octal, 8))).toString(),
  );
}
