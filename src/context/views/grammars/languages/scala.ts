import type { Node } from 'web-tree-sitter';
import { findBraceContents, type Grammar, toNames } from '../grammar.ts';

const COMMENTS = ['comment', 'block_comment'];

export const grammar: Grammar = {
  name: 'scala',
  comments: COMMENTS,
  commentMarker: 'slashes',
  functions: ['function_definition', 'val_definition'],
  findBody(node, text) {
    if (node.type === 'val_definition') return findBraceContents(node.childForFieldName('value'), text);
    const body = node.childForFieldName('body');
    if (!body) return null;
    return (
      findBraceContents(body, text) ?? { start: body.startIndex, end: getCodeEnd(body), marker: 'scalaExpression' }
    );
  },
  declarations: {
    class_definition: 'class',
    object_definition: 'object',
    package_object: 'object',
    trait_definition: 'trait',
    enum_definition: 'enum',
    simple_enum_case: 'constant',
    full_enum_case: 'constant',
    function_definition: 'function',
    function_declaration: 'function',
    given_definition: 'constant',
    val_definition: 'constant',
    val_declaration: 'constant',
    var_definition: 'variable',
    var_declaration: 'variable',
    type_definition: 'type',
  },
  getNames(node) {
    const pattern = node.childForFieldName('pattern');
    return pattern ? toNames(pattern.descendantsOfType('identifier')) : undefined;
  },
  getDeclarationEnd: getCodeEnd,
};

/** Returns the end of the node's code. An indented block also contains the comments that follow it. */
function getCodeEnd(node: Node): number {
  let last = node;
  while (!COMMENTS.includes(last.type) && last.lastChild) last = last.lastChild;
  if (!COMMENTS.includes(last.type)) return node.endIndex;
  for (last = node; ;) {
    const child = last.children.findLast(({ type }) => !COMMENTS.includes(type));
    if (!child) return last.endIndex;
    last = child;
  }
}
