import { findBraceContents, type Grammar } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'solidity',
  comments: ['comment'],
  commentMarker: 'slashes',
  functions: ['function_body'],
  findBody: findBraceContents,
  declarations: {
    contract_declaration: 'contract',
    interface_declaration: 'interface',
    library_declaration: 'library',
    struct_declaration: 'struct',
    struct_member: 'field',
    enum_declaration: 'enum',
    event_definition: 'event',
    error_declaration: 'error',
    user_defined_type_definition: 'type',
    function_definition: 'function',
    modifier_definition: 'function',
    constructor_definition: 'function',
    fallback_receive_definition: 'function',
    state_variable_declaration: 'variable',
    constant_variable_declaration: 'constant',
  },
  getNames: (node) => (node.childForFieldName('name') ? undefined : [{ name: node.firstChild?.text ?? '' }]),
};
