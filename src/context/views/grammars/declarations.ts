import type { Node } from 'web-tree-sitter';
import { createDocCommentLookup } from '../offsets.ts';
import type { Declaration } from '../syntax.ts';
import { type Grammar, toNames } from './grammar.ts';

/** Each name includes its enclosing names, so unbounded nesting would take quadratic space. */
const MAX_SCOPE_DEPTH = 32;

export function collectTreeDeclarations(grammar: Grammar, root: Node, text: string): Declaration[] {
  const leadingNodes = root
    .descendantsOfType([...grammar.comments, ...(grammar.leadingNodes ?? [])])
    .filter((node) => grammar.comments.includes(node.type) || (grammar.isLeadingNode?.(node) ?? true));
  const includeLeadingNodes = createDocCommentLookup(
    text,
    leadingNodes.map((node) => ({
      start: grammar.comments.includes(node.type) ? node.startIndex : getLineStart(node),
      end: node.endIndex,
    })),
  );
  const declarations: Declaration[] = [];
  const scopes: { prefix: string; line: number; end: number }[] = [];
  let bodyEnd = 0;
  for (const node of root.descendantsOfType([...Object.keys(grammar.declarations), ...grammar.functions])) {
    const { type, startIndex, endIndex } = node;
    if (startIndex < bodyEnd) continue;
    if (grammar.functions.includes(type) && grammar.findBody(node, text, 'outline')) bodyEnd = endIndex;
    const defaultKind = grammar.declarations[type];
    if (!defaultKind) continue;

    const isOpen = grammar.openScopes?.includes(type) && !node.childForFieldName('body');
    while (scopes.length > 0 && (isOpen || scopes.at(-1)!.end <= startIndex)) scopes.pop();
    const prefix = scopes.at(-1)?.prefix ?? '';
    const names = (
      grammar.getNames?.(node) ?? toNames(node.childrenForFieldName('name').filter((child) => child.isNamed))
    ).map(({ name, kind }: { name: string; kind?: string }) => ({
      name: prefix + name.replaceAll(/::|\\/g, '.'),
      kind: kind ?? defaultKind,
    }));
    // Only a misparsed name spans several lines.
    if (names.length === 0 || names.some(({ name }) => name.includes('\n'))) continue;
    const line = getLineStart(node);
    const start = scopes.at(-1)?.line === line ? line : includeLeadingNodes(line);
    const end = grammar.getDeclarationEnd?.(node) ?? endIndex;
    for (const { name, kind } of names) declarations.push({ name, kind, start, end });
    if (!isScope(node) || scopes.length >= MAX_SCOPE_DEPTH) continue;
    scopes.push({ prefix: `${names[0]!.name}.`, line, end: isOpen ? text.length : endIndex });
  }
  return declarations;
}

/** In `typedef struct point { … } point_t` and `a = b = 1`, the outer name does not enclose the inner one. */
function isScope(node: Node): boolean {
  if (node.type === 'assignment') return false;
  const type = node.childForFieldName('type');
  return !(type?.childForFieldName('body') && type.childForFieldName('name'));
}

/**
 * Returns the offset of the node's line. Keywords such as `private` and `type` can occur between a declaration and its
 * doc comment.
 */
function getLineStart(node: Node): number {
  return node.startIndex - node.startPosition.column;
}
