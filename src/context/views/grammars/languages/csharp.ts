import { type Grammar, findBraceContents, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'c-sharp',
  comments: ['comment'],
  commentMarker: 'slashes',
  functions: ['block', 'arrow_expression_clause'],
  findBody(node, text) {
    if (node.type === 'block') {
      // If a parse error hides a type's header, its members can parse as a statement block.
      return node.parent?.isError || node.parent?.type === 'global_statement' ? null : findBraceContents(node, text);
    }
    const expression = node.lastNamedChild;
    if (!expression || node.hasError) return null;
    return { start: expression.startIndex, end: expression.endIndex, marker: 'csharpExpression' };
  },
  declarations: {
    namespace_declaration: 'namespace',
    file_scoped_namespace_declaration: 'namespace',
    class_declaration: 'class',
    record_declaration: 'class',
    struct_declaration: 'struct',
    interface_declaration: 'interface',
    enum_declaration: 'enum',
    enum_member_declaration: 'constant',
    delegate_declaration: 'type',
    method_declaration: 'method',
    constructor_declaration: 'method',
    destructor_declaration: 'method',
    operator_declaration: 'method',
    local_function_statement: 'function',
    property_declaration: 'property',
    indexer_declaration: 'property',
    event_declaration: 'event',
    event_field_declaration: 'event',
    field_declaration: 'field',
  },
  getNames(node) {
    if (node.type === 'indexer_declaration') return [{ name: 'this' }];
    if (node.type === 'operator_declaration') return [{ name: `operator${node.childForFieldName('operator')?.text}` }];
    if (node.type === 'destructor_declaration') return [{ name: `~${node.childForFieldName('name')?.text}` }];
    if (!node.type.endsWith('field_declaration')) return undefined;
    const variables = node.namedChildren.find((child) => child.type === 'variable_declaration')?.namedChildren ?? [];
    return toNames(
      variables
        .filter((variable) => variable.type === 'variable_declarator')
        .map((variable) => variable.childForFieldName('name')),
    );
  },
  openScopes: ['file_scoped_namespace_declaration'],
  hasPreprocessor: true,
};
