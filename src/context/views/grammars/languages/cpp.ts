import type { Node } from 'web-tree-sitter';
import { type Grammar, findBraceContents } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'cpp',
  comments: ['comment'],
  commentMarker: 'slashes',
  functions: ['function_definition', 'lambda_expression'],
  findBody(node, text) {
    const body = node.childForFieldName('body');
    if (!body || (node.type === 'function_definition' && !isFunctionDefinition(node))) return null;
    return findBraceContents(body.type === 'try_statement' ? body.childForFieldName('body') : body, text);
  },
  declarations: {
    namespace_definition: 'namespace',
    class_specifier: 'class',
    struct_specifier: 'struct',
    union_specifier: 'union',
    enum_specifier: 'enum',
    enumerator: 'constant',
    function_definition: 'function',
    declaration: 'variable',
    field_declaration: 'field',
    type_definition: 'type',
    alias_declaration: 'type',
    concept_definition: 'concept',
    preproc_def: 'macro',
    preproc_function_def: 'macro',
  },
  getNames(node) {
    if (node.type.endsWith('_specifier')) {
      const name = node.childForFieldName('body') && node.childForFieldName('name');
      return name ? [{ name: getQualifiedName(name) }] : [];
    }
    const declarators = node.childrenForFieldName('declarator');
    if (declarators.length === 0) return undefined;
    return declarators.map((declarator) => {
      const { name, callable } = unwrapDeclarator(declarator);
      if (node.type === 'function_definition' && !isFunctionDefinition(node))
        return { name: getQualifiedName(name), kind: 'class' };
      return {
        name: getQualifiedName(name),
        kind: callable && node.type !== 'type_definition' ? 'function' : undefined,
      };
    });
  },
  leadingNodes: ['template_parameter_list'],
  hasPreprocessor: true,
};

/**
 * Returns false for a class or namespace that parses as a function because of a macro in its header: `class EXPORT Name
 * { … }`.
 */
function isFunctionDefinition(definition: Node): boolean {
  const declarator = definition.childForFieldName('declarator');
  if (!declarator || !unwrapDeclarator(declarator).callable) return false;
  const type = definition.childForFieldName('type');
  if (type?.type === 'class_specifier' || type?.text === 'namespace') return false;
  return !(type?.type.endsWith('_specifier') && definition.nextSibling?.text === ';');
}

/** Returns the innermost name of a declarator, and whether it takes parameters. */
function unwrapDeclarator(declarator: Node): { name: Node; callable: boolean } {
  let name = declarator;
  let callable = false;
  while (name.type.endsWith('_declarator')) {
    callable ||= name.type === 'function_declarator';
    const inner = name.childForFieldName('declarator') ?? name.firstNamedChild;
    if (!inner) break;
    name = inner;
  }
  return { name, callable: callable || /\boperator\b/.test(name.text) };
}

/** Returns `Stack::push` for `Stack<T>::push`, and `operator bool` for `operator bool() const`. */
function getQualifiedName(node: Node): string {
  let scopes = '';
  while (node.type === 'qualified_identifier') {
    const scope = node.childForFieldName('scope');
    if (scope) scopes += `${(scope.childForFieldName('name') ?? scope).text}::`;
    node = node.childForFieldName('name') ?? node.lastChild!;
  }
  if (node.type === 'operator_cast') return `${scopes}operator ${node.childForFieldName('type')?.text}`;
  return scopes + (node.childForFieldName('name') ?? node).text;
}
