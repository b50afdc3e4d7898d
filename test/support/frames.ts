// Parses the file frames in a request independently of the code that rendered them.

export interface Frame {
  path: string;
  view: string;
  isPatch: boolean;
  /** The first and last line numbers, in the earlier copy, that this frame replaces. */
  replaces: number[] | undefined;
  body: string;
}

export function parseFrames(text: string): Frame[] {
  const framePattern = /<(file-[0-9a-f]{16}) path=("(?:[^"\\]|\\.)*") view="(\w+)"([^\n]*)>\n([^]*?)\n<\/\1>/g;
  return Array.from(text.matchAll(framePattern), ([, , path = '', view = '', rest = '', body = '']) => ({
    path: JSON.parse(path),
    view,
    isPatch: rest.includes(' patch='),
    replaces: / replaces="lines (\d+)-(\d+)"/.exec(rest)?.slice(1).map(Number),
    body,
  }));
}

/** Returns every body of each file in the request `text`, by path, with subsequent patches applied. */
export function parseFileBodies(text: string): Record<string, string[]> {
  const bodies: Record<string, string[]> = {};
  for (const { path, isPatch, body } of parseFrames(text)) {
    const copies = (bodies[path] ??= []);
    if (isPatch && copies.length === 0) throw new Error(`A patch to ${path} has no body before it.`);
    copies.push(isPatch ? applyExactPatch(copies.pop() ?? '', body) : body);
  }
  return bodies;
}

/** Applies the unified `diff` to `text` at exactly the line numbers in its hunk headers. */
export function applyExactPatch(text: string, diff: string): string {
  const oldLines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const diffLines = diff.replaceAll('\n\\ No newline at end of file\n', '\0\n').split('\n').slice(0, -1);
  let result = '';
  let nextLineIndex = 0;
  for (const diffLine of diffLines) {
    const [, start, count] = /^@@ -(\d+)(?:,(\d+))? /.exec(diffLine) ?? [];
    if (start !== undefined) {
      for (const first = Number(start) - (count === '0' ? 0 : 1); nextLineIndex < first;)
        result += oldLines[nextLineIndex++];
      continue;
    }
    const line = diffLine.endsWith('\0') ? diffLine.slice(1, -1) : `${diffLine.slice(1)}\n`;
    if (diffLine[0] !== '+' && oldLines[nextLineIndex++] !== line)
      throw new Error(`Patch mismatch at line ${nextLineIndex}: expected ${JSON.stringify(line)}.`);
    if (diffLine[0] !== '-') result += line;
  }
  return result + oldLines.slice(nextLineIndex).join('');
}

/** Returns `count` distinct lines of about ten tokens each. */
export function generateLines(name: string, count: number): string {
  return Array.from({ length: count }, (_, index) => `export const ${name}_${index + 1} = compute(${index});\n`).join(
    '',
  );
}
