// The fallback for scripts that oxc rejects, such as those with Flow types. This grammar recovers from errors.
import { findBraceContents, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'tsx',
  comments: ['comment'],
  commentMarker: 'slashes',
  functions: [
    'function_declaration',
    'function_expression',
    'generator_function',
    'generator_function_declaration',
    'arrow_function',
    'method_definition',
  ],
  findBody(node, text) {
    const body = node.childForFieldName('body');
    return body?.type === 'statement_block' ? findBraceContents(body, text) : null;
  },
  declarations: {
    function_declaration: 'function',
    generator_function_declaration: 'function',
    class_declaration: 'class',
    abstract_class_declaration: 'class',
    interface_declaration: 'interface',
    type_alias_declaration: 'type',
    enum_declaration: 'enum',
    method_definition: 'method',
    public_field_definition: 'property',
    variable_declarator: 'variable',
  },
  getNames(node) {
    const name = node.childForFieldName('name');
    return toNames(name?.type.endsWith('identifier') ? [name] : []);
  },
  leadingNodes: ['decorator'],
  // Flow's exact object types: `{| a: string |}`.
  rewriteUnsupportedSyntax: (text) => text.replaceAll('{|', '{ ').replaceAll('|}', ' }'),
};
