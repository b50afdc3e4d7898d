// A command outside the sandbox can read any file, so its output is searched for the content of withheld files.
import { LIMITS } from '../contracts/limits.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import { getAncestorDirectories } from '../workspace/fs/entry.ts';
import { readConfinedFile } from '../workspace/fs/read.ts';
import { decodeUtf8 } from '../util/utf8.ts';
import { formatMaskedLine, listWithheldGitPaths, maskWithheldHunks, readHistoricalText } from './git-output.ts';
import { listWithheldFiles } from './withheld-files.ts';
import { createDenyListChecker } from './deny-list.ts';

/** A shorter line, such as a closing brace, reveals nothing. */
const MIN_MASKED_LINE_LENGTH = 4;
/** A file is recognized in output by its first `max` characters, or by its whole text if that has at least `min`. */
const FILE_PREFIX_CHARS = { max: 1024, min: 8 };
/** The line prefixes that grep, diff, `cat -n` and `git blame` add. */
const LINE_PREFIX = /^(?:[\^*?]?[0-9a-f]{6,}\s.*?\s\d+\)|[<>+-]|\d+[\t:-])/;

/**
 * Masks the lines of withheld files. Other files may contain the same lines, as the source of a withheld build does. So
 * a file is masked only if `command` names it or its withheld directory, or `output` contains its path or its first
 * characters.
 */
export async function maskWithheldLines(scope: WorkspaceContext, command: string, output: string): Promise<string> {
  const checkWithheld = createDenyListChecker(scope.settings);
  const isNamed = (path: string): boolean => {
    const outermost = getAncestorDirectories(path).findLast(checkWithheld) ?? path;
    return outermost.split('/').every((name) => command.includes(name));
  };
  const files = listWithheldFiles(scope)
    .map((file) => ({ ...file, named: output.includes(file.path) || isNamed(file.path) }))
    .sort((a, b) => Number(b.named) - Number(a.named));

  const lines = output.split('\n');
  maskWithheldHunks(lines, checkWithheld);
  for (const path of listWithheldGitPaths(command, lines, checkWithheld))
    maskFileLines(lines, path, await readHistoricalText(scope.workspace.root, path));

  let remainingBytes: number = LIMITS.redactionScanBytes;
  for (const { root, path, named } of files.slice(0, LIMITS.redactionScanFiles)) {
    const file = readConfinedFile({ ...scope.workspace, root }, path);
    if (!file.ok) continue;
    const filePrefix = decodeUtf8(file.bytes.subarray(0, FILE_PREFIX_CHARS.max)).slice(0, -1).trim();
    if (
      named ||
      (filePrefix.length >= FILE_PREFIX_CHARS.min &&
        [filePrefix, filePrefix.replaceAll('\r\n', '\n')].some((prefix) => output.includes(prefix)))
    )
      maskFileLines(lines, path, decodeUtf8(file.bytes));
    if ((remainingBytes -= file.bytes.length) <= 0) break;
  }
  return lines.filter((line, index) => !line.startsWith('[masked: ') || line !== lines[index - 1]).join('\n');
}

function maskFileLines(lines: string[], path: string, text: string): void {
  const fileLines = new Set(text.split('\n').map((line) => line.trim()));
  for (const [index, line] of lines.entries()) {
    const pathIndex = line.indexOf(path);
    const variants = (pathIndex === -1 ? [line] : [line, line.slice(pathIndex + path.length + 1)]).flatMap(
      (variant) => [variant.trim(), variant.trim().replace(LINE_PREFIX, '').trim()],
    );
    if (variants.some((variant) => variant.length >= MIN_MASKED_LINE_LENGTH && fileLines.has(variant)))
      lines[index] = formatMaskedLine(path);
  }
}
