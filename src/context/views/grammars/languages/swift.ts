import { findChild, findTokenContents, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'swift',
  comments: ['comment', 'multiline_comment'],
  commentMarker: 'slashes',
  functions: [
    'function_body',
    'lambda_literal',
    'computed_property',
    'computed_getter',
    'computed_setter',
    'computed_modify',
    'willset_clause',
    'didset_clause',
  ],
  // A property with explicit accessors has no statements of its own, so `get` and `set` stay visible.
  findBody: (node) => (findChild(node, 'statements') ? findTokenContents(node, ['{', 'in'], '}') : null),
  declarations: {
    class_declaration: 'class',
    protocol_declaration: 'protocol',
    function_declaration: 'function',
    protocol_function_declaration: 'function',
    init_declaration: 'method',
    deinit_declaration: 'method',
    subscript_declaration: 'method',
    property_declaration: 'property',
    protocol_property_declaration: 'property',
    enum_entry: 'constant',
    typealias_declaration: 'type',
    associatedtype_declaration: 'type',
  },
  getNames(node) {
    const keyword = /^(init|deinit|subscript)_/.exec(node.type)?.[1];
    if (keyword) return [{ name: keyword }];
    if (node.type === 'enum_entry') return undefined;
    const names = node.childrenForFieldName('name');
    if (node.type.endsWith('property_declaration')) {
      return toNames(names.flatMap((pattern) => pattern.descendantsOfType('simple_identifier')));
    }
    // The grammar also gives the field `name` to return types and aliased types.
    const kind = node.childForFieldName('declaration_kind')?.text;
    return toNames([names[0]]).map(({ name }) => ({ name: name.replace(/(?<=\w)<.*/s, ''), kind }));
  },
};
