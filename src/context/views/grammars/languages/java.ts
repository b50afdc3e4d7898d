import { type BraceSyntax, prescanBraces } from '../brace-prescan.ts';
import { type Grammar, findBraceContents, toNames } from '../grammar.ts';
import { findOffsetAfter, findLiteralEnd } from '../prescan.ts';

const BRACE_SYNTAX: BraceSyntax = {
  delimiterPattern: /[{};']|"(?:"")?|\/[/*]/g,
  findEnd: (text, opener, from) =>
    opener === '/*' ? findOffsetAfter(text, '*/', from) : findLiteralEnd(text, from, opener),
  isFunctionHead: (head) =>
    /\bthrows\b/.test(head) || (head.trimEnd().endsWith(')') && !/\b(?:new|record)\b/.test(head)),
};

export const grammar: Grammar = {
  name: 'java',
  comments: ['line_comment', 'block_comment'],
  commentMarker: 'slashes',
  // Every `block` is the code of a method, lambda or initializer. Members are in other body node types.
  functions: ['block', 'constructor_body'],
  findBody: findBraceContents,
  prescan: (text, view) => prescanBraces(BRACE_SYNTAX, text, view),
  placeholder: ' ',
  declarations: {
    class_declaration: 'class',
    record_declaration: 'class',
    interface_declaration: 'interface',
    annotation_type_declaration: 'interface',
    enum_declaration: 'enum',
    enum_constant: 'constant',
    method_declaration: 'method',
    annotation_type_element_declaration: 'method',
    constructor_declaration: 'method',
    compact_constructor_declaration: 'method',
    field_declaration: 'field',
    constant_declaration: 'constant',
  },
  getNames(node) {
    const declarators = node.childrenForFieldName('declarator');
    return declarators.length > 0
      ? toNames(declarators.map((declarator) => declarator.childForFieldName('name')))
      : undefined;
  },
};
