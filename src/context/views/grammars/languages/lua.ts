import { findChild, findTokenContents, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'lua',
  comments: ['comment'],
  commentMarker: 'dashes',
  functions: ['function_declaration', 'function_definition'],
  findBody: (node) => findTokenContents(node, ['parameters'], 'end', 'dashes'),
  declarations: { function_declaration: 'function', assignment_statement: 'variable', field: 'function' },
  getNames(node) {
    const value = (findChild(node, 'expression_list') ?? node).childForFieldName('value');
    const isFunction = value?.type === 'function_definition';
    if (node.type === 'field' && !isFunction) return [];
    return toNames((findChild(node, 'variable_list') ?? node).childrenForFieldName('name')).map(({ name }) => ({
      name: name.replace(':', '.'),
      kind: isFunction ? 'function' : undefined,
    }));
  },
};
