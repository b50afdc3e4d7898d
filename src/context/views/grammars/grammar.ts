import type { Node } from 'web-tree-sitter';
import type { HiddenSpan } from '../cuts.ts';
import type { Marker } from '../markers.ts';
import type { CutView } from '../syntax.ts';
import type { SkipSpan } from './prescan.ts';

/** The configuration for one tree-sitter grammar. List entries and keys are node types. */
export interface Grammar {
  /** As in `tree-sitter-NAME.wasm`. */
  name: string;
  comments: string[];
  commentMarker: Marker;
  /** Nodes that may have a body to hide. */
  functions: string[];
  findBody(node: Node, text: string, view: CutView): HiddenSpan | null;
  /** Returns the non-body spans that an outline hides, given all `comments`. It may add spans or exclude comments. */
  findOutlineSpans?(root: Node, text: string, comments: HiddenSpan[]): HiddenSpan[];
  /** The kind of symbol that each node declares. */
  declarations: Record<string, string>;
  /**
   * Returns the names that a declaration introduces, if they are not its `name` fields. `kind` overrides the one in
   * `declarations`.
   */
  getNames?(node: Node): { name: string; kind?: string }[] | undefined;
  /** Nodes that precede a declaration and belong to it, such as decorators. */
  leadingNodes?: string[];
  /** Narrows `leadingNodes`, if the node type alone does not identify them. */
  isLeadingNode?(node: Node): boolean;
  /** Returns the offset at which a declaration ends, if that is not the end of its node. */
  getDeclarationEnd?(node: Node): number;
  /** Declarations that, when they have no body, enclose the rest of the file. */
  openScopes?: string[];
  /** Set if a preprocessor can make large parts of valid files unparsable. `findBody` then decides alone what is safe to cut. */
  hasPreprocessor?: true;
  /** Replaces valid syntax that the grammar lacks with syntax of the same length that it has. Used after a parse error. */
  rewriteUnsupportedSyntax?(text: string): string;
  /** Returns the spans that the parser can skip. */
  prescan?(text: string, view: CutView): SkipSpan[];
  /** The placeholder for each skipped span, if `_` is not valid as both an expression and a statement. */
  placeholder?: string;
}

/** Returns the span between a node's braces, or null if the node has a parse error or no braces. */
export function findBraceContents(block: Node | null | undefined, text: string): HiddenSpan | null {
  if (!block || block.hasError) return null;
  const { startIndex, endIndex } = block;
  if (text[startIndex] !== '{' || text[endIndex - 1] !== '}') return null;
  return { start: startIndex + 1, end: endIndex - 1, marker: 'slashes' };
}

export function findBracedBody(node: Node, text: string): HiddenSpan | null {
  return findBraceContents(node.childForFieldName('body'), text);
}

/** Returns the span between the last child of `node` whose type is in `openers` and its final child, `closer`. */
export function findTokenContents(
  node: Node | null | undefined,
  openers: string[],
  closer: string,
  marker: Marker = 'slashes',
): HiddenSpan | null {
  const first = node?.children.findLast(({ type }) => openers.includes(type));
  const last = node?.lastChild;
  return first && last?.type === closer ? { start: first.endIndex, end: last.startIndex, marker } : null;
}

export function findChild(node: Node | null | undefined, type: string): Node | undefined {
  return node?.children.find((child) => child.type === type);
}

export function toNames(nodes: (Node | null | undefined)[]): { name: string }[] {
  return nodes.flatMap((node) => (node ? [{ name: node.text }] : []));
}
