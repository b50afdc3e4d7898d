export interface DiffLine {
  kind: 'context' | 'added' | 'removed' | 'hunk' | 'note';
  text: string;
  before: number | null;
  after: number | null;
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const KIND_BY_PREFIX: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'context' };

export function hasHunkHeader(text: string): boolean {
  return new RegExp(HUNK_HEADER, 'm').test(text);
}

/**
 * Parses a unified diff into lines. Lines outside a hunk are kept as notes, so that an approval preview hides nothing.
 */
export function parseDiff(diff: string): DiffLine[] {
  let [before, after, remainingLines] = [0, 0, 0];
  return diff
    .replace(/\n$/, '')
    .split('\n')
    .map((line): DiffLine => {
      const kind = remainingLines > 0 ? KIND_BY_PREFIX[line[0] ?? ''] : undefined;
      if (kind) {
        remainingLines -= kind === 'context' ? 2 : 1;
        return {
          kind,
          text: line.slice(1),
          before: kind === 'added' ? null : before++,
          after: kind === 'removed' ? null : after++,
        };
      }
      const hunk = HUNK_HEADER.exec(line);
      if (hunk)
        [before, after, remainingLines] = [
          Number(hunk[1]),
          Number(hunk[3]),
          Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1),
        ];
      return { kind: hunk ? 'hunk' : 'note', text: line, before: null, after: null };
    });
}

export function countChanges(lines: DiffLine[]): { added: number; removed: number } {
  const countKind = (kind: DiffLine['kind']): number => lines.filter((line) => line.kind === kind).length;
  return { added: countKind('added'), removed: countKind('removed') };
}

/** Returns the extension of `path`, which the highlighter accepts as a language name. */
export function detectLanguage(path: string): string {
  return /\.(\w+)"?$/.exec(path)?.[1] ?? '';
}
