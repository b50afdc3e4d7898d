import type { Node } from 'web-tree-sitter';
import { findBraceContents, findChild, findTokenContents, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'kotlin',
  comments: ['line_comment', 'block_comment'],
  commentMarker: 'slashes',
  functions: ['function_body', 'anonymous_initializer', 'secondary_constructor', 'property_declaration'],
  findBody(node, text) {
    if (node.type === 'property_declaration') return findTokenContents(findInitializerLambda(node), ['{', '->'], '}');
    const block = findChild(node, 'block');
    if (block || node.type !== 'function_body') return findBraceContents(block, text);
    const expression = node.lastNamedChild;
    return expression && { start: expression.startIndex, end: expression.endIndex, marker: 'kotlinExpression' };
  },
  declarations: {
    class_declaration: 'class',
    object_declaration: 'object',
    function_declaration: 'function',
    secondary_constructor: 'method',
    property_declaration: 'property',
    enum_entry: 'constant',
    type_alias: 'type',
  },
  getNames(node) {
    if (node.type === 'secondary_constructor') return [{ name: 'constructor' }];
    if (node.childForFieldName('name')) return undefined;
    return toNames([findChild(findChild(node, 'variable_declaration') ?? node, 'identifier')]);
  },
  // The grammar requires a separator after the last member of a one-line class body.
  rewriteUnsupportedSyntax: (text) => text.replaceAll(/(?<=[^\s{,;])(?<!->|\*\/) \}/g, ';}'),
};

/** Finds the lambda in `val a = { … }` and `val a by lazy { … }`. Other lambdas stay, since build scripts declare in them. */
function findInitializerLambda(property: Node): Node | null {
  let node = property.lastNamedChild;
  while (node && ['property_delegate', 'call_expression', 'annotated_lambda'].includes(node.type)) {
    node = node.lastNamedChild;
  }
  return node?.type === 'lambda_literal' ? node : null;
}
