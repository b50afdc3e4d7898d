// Finds the files, modules and names that a query refers to explicitly.
import { findIdentifiers, isStopWord, splitIdentifier } from '../analysis/terms.ts';

const MAX_REFERENCES = 80;

const FILE_PATH =
  /(?<![\w.@/\\-])((?:[\w.@-]{0,80}[/\\]){0,24}[\w.-]{0,80}\w\.[A-Za-z]\w{0,5})(?![\w(]|\.\w)(?:", line (\d+)|(?::|#L|\()(\d+))?/g;
const QUALIFIED_NAME = /(?<![\w.])[A-Za-z_]\w{0,63}(?:(?:\.|::|#|\\|->)[A-Za-z_]\w{0,63}){1,12}/g;
const QUOTED_OR_CALLED = /`(\w+)|(\w+)(?=[(`=])|['"](\w+)['"]|, in (\w+)$/gm;
/** Python prints the innermost frame last. Other runtimes print it first. */
const INNERMOST_FRAME_LAST = /most recent call last|^\s*File ["/~]|^E {3}/m;

export interface PathReference {
  segments: string[];
  line: number | undefined;
  /** Whether it has the form of a stack frame. */
  isFrame: boolean;
}

export interface NameReference {
  /** Plain, or qualified with one dot. */
  name: string;
  count: number;
  isInTitle: boolean;
  /** Whether its spelling or punctuation shows that it is an identifier and not an English word. */
  isCode: boolean;
}

/** Returns the paths in `text`. The frames of a stack trace are ordered from the innermost. */
export function findPathReferences(text: string): PathReference[] {
  const references = [...text.matchAll(FILE_PATH)].map((match) => {
    const lineText = match[2] ?? match[3];
    const followingText = text.slice(match.index + match[0].length, match.index + match[0].length + 4);
    const isFrame = (lineText !== undefined && !match[0].includes('#L')) || followingText === ' in ';
    return {
      segments: match[1]!.split(/[/\\]/).filter(Boolean),
      line: lineText ? Number(lineText) : undefined,
      isFrame,
    };
  });
  if (INNERMOST_FRAME_LAST.test(text)) references.reverse();
  return references.slice(0, MAX_REFERENCES);
}

/** Returns the segments of each distinct name such as `a.b.c` or `a::b`. */
export function findQualifiedNames(text: string): string[][] {
  return [...new Set(text.match(QUALIFIED_NAME))].slice(0, MAX_REFERENCES).map((name) => name.split(/\W+/));
}

export function findNameReferences(title: string, text: string): NameReference[] {
  const qualifiedNames = findQualifiedNames(text);
  const codeNames = new Set([...text.matchAll(QUOTED_OR_CALLED)].map((match) => match.slice(1).join('')));
  for (const segment of qualifiedNames.flat()) codeNames.add(segment);
  const titleNames = new Set(findIdentifiers(title));

  const references: NameReference[] = [];
  for (const [name, occurrences] of Map.groupBy(findIdentifiers(text), (name) => name)) {
    const isCode = codeNames.has(name) || splitIdentifier(name).length > 1;
    const isInTitle = titleNames.has(name);
    if (/^\d/.test(name) || (isStopWord(name) && titleNames.size > 1)) continue;
    if (isCode || isInTitle || /^[A-Z]/.test(name))
      references.push({ name, count: occurrences.length, isInTitle, isCode });
  }
  const pairs = qualifiedNames.flatMap((segments) =>
    segments.slice(1).map((segment, index) => [segments[index]!, segment]),
  );
  const members = [...new Map(pairs.map((pair) => [pair.join('.'), pair]))].map(([name, pair]) => ({
    name,
    count: 1,
    isInTitle: pair.every((segment) => titleNames.has(segment)),
    isCode: true,
  }));
  return [...references.slice(0, MAX_REFERENCES * 2), ...members.slice(0, MAX_REFERENCES)];
}
