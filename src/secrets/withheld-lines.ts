// Finds the lines of `never_send` files in stored text, which may quote one line without naming its file.
import { LIMITS } from '../contracts/limits.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import { decodeUtf8 } from '../util/utf8.ts';
import { readConfinedFile } from '../workspace/fs/read.ts';
import { isEnvFile } from './deny-list.ts';
import { formatMaskedLine } from './git-output.ts';
import { listWithheldFiles } from './withheld-files.ts';

/** A shorter line is too likely to be ordinary text. */
const MIN_LINE_LENGTH = 8;

export class WithheldLines {
  /** The withheld files whose lines are indexed. */
  readonly paths: string[] = [];
  readonly #pathsByLine = new Map<string, string>();
  /** The distinct line lengths for each prefix of `MIN_LINE_LENGTH` characters. */
  readonly #lengthsByPrefix = new Map<string, number[]>();

  /**
   * Reads nothing if `never_send` is empty. Environment files are skipped: the redactor masks their secret values, and
   * lines such as `PORT=3000` are ordinary text.
   */
  constructor(scope: WorkspaceContext) {
    if (scope.settings.context.never_send.length === 0) return;
    const files = listWithheldFiles(scope).filter(({ path }) => !isEnvFile(path));
    let remainingBytes: number = LIMITS.redactionScanBytes;
    for (const { root, path } of files.slice(0, LIMITS.redactionScanFiles)) {
      const file = readConfinedFile({ ...scope.workspace, root }, path);
      if (!file.ok) continue;
      this.#addFile(path, decodeUtf8(file.bytes));
      if ((remainingBytes -= file.bytes.length) <= 0) break;
    }
  }

  /** Returns the path of the first file that has a line in `text`. */
  findQuotedPath(text: string): string | undefined {
    return this.#findMatches(text).next().value?.path;
  }

  /** Replaces each withheld line in `text`, also inside a longer line, with a placeholder. */
  maskText(text: string): string {
    let [masked, index] = ['', 0];
    for (const { start, end, path } of this.#findMatches(text)) {
      masked += text.slice(index, start) + formatMaskedLine(path);
      index = end;
    }
    return masked + text.slice(index);
  }

  #addFile(path: string, text: string): void {
    this.paths.push(path);
    for (const rawLine of text.split(/[\r\n]/)) {
      const line = rawLine.trim();
      if (line.length < MIN_LINE_LENGTH || !/[\p{L}\p{N}]/u.test(line)) continue;
      this.#pathsByLine.set(line, path);
      const lengths = this.#lengthsByPrefix.getOrInsert(line.slice(0, MIN_LINE_LENGTH), []);
      if (!lengths.includes(line.length)) lengths.push(line.length);
    }
  }

  /** Yields the leftmost longest matches, which do not overlap. */
  *#findMatches(text: string): Generator<{ start: number; end: number; path: string }, undefined> {
    if (this.#pathsByLine.size === 0) return;
    for (let start = 0; start + MIN_LINE_LENGTH <= text.length; start++) {
      const lengths = this.#lengthsByPrefix
        .get(text.slice(start, start + MIN_LINE_LENGTH))
        ?.filter((length) => start + length <= text.length && this.#pathsByLine.has(text.slice(start, start + length)));
      if (!lengths?.length) continue;
      const end = start + Math.max(...lengths);
      yield { start, end, path: this.#pathsByLine.get(text.slice(start, end))! };
      start = end - 1;
    }
  }
}
