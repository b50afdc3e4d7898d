import { findBracedBody, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'php',
  comments: ['comment'],
  commentMarker: 'slashes',
  functions: ['function_definition', 'method_declaration', 'anonymous_function', 'property_hook'],
  findBody: findBracedBody,
  declarations: {
    namespace_definition: 'namespace',
    class_declaration: 'class',
    interface_declaration: 'interface',
    trait_declaration: 'trait',
    enum_declaration: 'enum',
    enum_case: 'constant',
    function_definition: 'function',
    method_declaration: 'method',
    property_declaration: 'property',
    const_declaration: 'constant',
  },
  getNames(node) {
    const elements = node.namedChildren.filter((child) => child.type.endsWith('_element'));
    return elements.length > 0 ? toNames(elements.map((element) => element.descendantsOfType('name')[0])) : undefined;
  },
  openScopes: ['namespace_definition'],
};
