import { findBraceContents, findChild, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'dart',
  comments: ['comment', 'documentation_comment'],
  commentMarker: 'slashes',
  functions: ['function_body', 'function_expression_body'],
  findBody(node, text) {
    const arrow = findChild(node, '=>');
    if (arrow) return { start: arrow.startIndex, end: node.endIndex, marker: 'arrowBody' };
    return findBraceContents(findChild(node, 'block'), text);
  },
  declarations: {
    class_definition: 'class',
    mixin_declaration: 'mixin',
    extension_declaration: 'extension',
    extension_type_declaration: 'type',
    enum_declaration: 'enum',
    enum_constant: 'constant',
    type_alias: 'type',
    function_signature: 'function',
    getter_signature: 'property',
    setter_signature: 'property',
    operator_signature: 'method',
    constructor_signature: 'method',
    constant_constructor_signature: 'method',
    factory_constructor_signature: 'method',
    redirecting_factory_constructor_signature: 'method',
    initialized_identifier: 'variable',
    static_final_declaration: 'constant',
  },
  getNames(node) {
    const { type, children } = node;
    if (type === 'operator_signature') return [{ name: `operator${findChild(node, 'operator')?.nextSibling?.text}` }];
    if (type === 'type_alias' || type.endsWith('constructor_signature')) {
      // The last name before the parameters or `=`: `named` in `Cart.named(…)`.
      const end = children.findIndex((child) => child.type === 'formal_parameter_list' || child.type === '=');
      return toNames([children.slice(0, end).findLast((child) => child.type.endsWith('identifier'))]);
    }
    return toNames([node.childForFieldName('name') ?? findChild(node, 'identifier')]);
  },
  // A body is the sibling of its signature, and not its child.
  getDeclarationEnd(node) {
    const { parent } = node;
    const signature = parent?.type === 'method_signature' || parent?.type === 'declaration' ? parent : node;
    const next = signature.nextNamedSibling;
    return (next?.type === 'function_body' ? next : signature).endIndex;
  },
  leadingNodes: ['annotation'],
  // The grammar requires a library to have a name.
  rewriteUnsupportedSyntax: (text) => text.replace(/^library;/m, (directive) => ' '.repeat(directive.length)),
};
