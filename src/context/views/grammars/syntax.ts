import type { Node } from 'web-tree-sitter';
import type { HiddenSpan } from '../cuts.ts';
import { createSyntaxErrorResult, TOO_COMPLEX } from '../parse-errors.ts';
import type { CutView, HideableSpans, SyntaxAnalyzer } from '../syntax.ts';
import { collectTreeDeclarations } from './declarations.ts';
import { createErrorOverlapCheck } from './error-ranges.ts';
import type { Grammar } from './grammar.ts';
import { loadParser, type ParseFunction } from './parser.ts';
import { type SkipSpan, removeSkippedSpans } from './prescan.ts';

interface TreeSpans extends Pick<HideableSpans, 'bodies' | 'comments'> {
  /** The offset of the first parse error. */
  errorOffset?: number;
}

export async function createGrammarSyntax(grammar: Grammar): Promise<SyntaxAnalyzer> {
  const parse = await loadParser(grammar);
  return {
    async findHideableSpans(text, view) {
      const spans =
        findHideableSpansWithPrescan(grammar, parse, text, view) ??
        parse(text, (root) => collectHideableSpans(grammar, root, text, view));
      if (!spans) return TOO_COMPLEX;
      const { bodies, comments, errorOffset } = spans;
      if (errorOffset === undefined) return { bodies, comments };
      return { bodies, comments, syntaxError: createSyntaxErrorResult(text, errorOffset) };
    },
    listDeclarations: async (text) =>
      parse(text, (root) => {
        // An error elsewhere must not hide a symbol, since files are pinned while they are being edited.
        const declarations = collectTreeDeclarations(grammar, root, text);
        return root.hasError && declarations.length === 0 ? null : declarations;
      }),
  };
}

/** Finds the hideable spans with a prescan. Returns null if the whole text must be parsed instead. */
function findHideableSpansWithPrescan(
  grammar: Grammar,
  parse: ParseFunction,
  fullText: string,
  view: CutView,
): TreeSpans | null {
  let skips = grammar.prescan?.(fullText, view) ?? [];
  for (let attempt = 0; attempt < 2 && skips.length > 0; attempt++) {
    const { text, toOriginalOffset } = removeSkippedSpans(fullText, skips, grammar.placeholder);
    const spans = parse(text, (root) => collectHideableSpans(grammar, root, text, view));
    if (!spans || spans.errorOffset !== undefined) return null;
    const toOriginalSpan = ({ start, end, marker }: HiddenSpan): HiddenSpan => ({
      start: toOriginalOffset(start),
      end: toOriginalOffset(end),
      marker,
    });
    const bodies = spans.bodies.map(toOriginalSpan);
    const confirmedSkips = filterConfirmedSkips(skips, bodies);
    if (confirmedSkips.length === skips.length) return { bodies, comments: spans.comments.map(toOriginalSpan) };
    skips = confirmedSkips;
  }
  return null;
}

/** Removes the guessed skips that are not inside a body. Both lists are sorted. */
function filterConfirmedSkips(skips: SkipSpan[], bodies: HiddenSpan[]): SkipSpan[] {
  let bodyIndex = 0;
  return skips.filter(([start, end, guess]) => {
    while (bodyIndex < bodies.length && bodies[bodyIndex]!.end < end) bodyIndex++;
    return !guess || (bodies[bodyIndex]?.start ?? Infinity) <= start;
  });
}

function collectHideableSpans(grammar: Grammar, root: Node, text: string, view: CutView): TreeSpans {
  const overlapsError = grammar.hasPreprocessor ? () => false : createErrorOverlapCheck(root);
  const bodies: HiddenSpan[] = [];
  for (const node of root.descendantsOfType(grammar.functions)) {
    if (node.startIndex < (bodies.at(-1)?.end ?? 0)) continue;
    const body = grammar.findBody(node, text, view);
    if (body && !overlapsError(body)) bodies.push(body);
  }
  const comments = view === 'outline' ? findCommentSpans(grammar, root, text) : [];
  return { bodies, comments, errorOffset: root.hasError ? findFirstErrorOffset(root) : undefined };
}

function findCommentSpans(grammar: Grammar, root: Node, text: string): HiddenSpan[] {
  const comments = root.descendantsOfType(grammar.comments).map(({ startIndex, endIndex }): HiddenSpan => ({
    start: startIndex,
    end: endIndex,
    marker: grammar.commentMarker,
  }));
  return grammar.findOutlineSpans?.(root, text, comments) ?? comments;
}

function findFirstErrorOffset(root: Node): number {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = node.children.find((child) => child.hasError)) node = inner;
  return node.startIndex;
}
