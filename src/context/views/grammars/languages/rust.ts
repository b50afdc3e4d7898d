import type { Node } from 'web-tree-sitter';
import { type BraceSyntax, prescanBraces } from '../brace-prescan.ts';
import { findBracedBody, type Grammar, toNames } from '../grammar.ts';
import { findOffsetAfter, findLiteralEnd } from '../prescan.ts';

const BRACE_SYNTAX: BraceSyntax = {
  // A quote that is not closed after one character starts a lifetime.
  delimiterPattern: /[{};"]|\/[/*]|\b[bc]?r#{0,255}"|'(?=\\|[^']')/gu,
  findEnd(text, opener, from) {
    if (opener === '/*') return findNestedCommentEnd(text, from);
    if (opener.length === 1) return findLiteralEnd(text, from, opener);
    return findOffsetAfter(text, `"${opener.slice(opener.indexOf('r') + 1, -1)}`, from);
  },
  isFunctionHead: (head) => /\bfn\s+\w/.test(head),
};

export const grammar: Grammar = {
  name: 'rust',
  comments: ['line_comment', 'block_comment'],
  commentMarker: 'slashes',
  functions: ['function_item', 'closure_expression'],
  findBody: findBracedBody,
  prescan: (text, view) => prescanBraces(BRACE_SYNTAX, text, view),
  placeholder: ' ',
  declarations: {
    function_item: 'function',
    function_signature_item: 'function',
    struct_item: 'struct',
    union_item: 'union',
    enum_item: 'enum',
    enum_variant: 'constant',
    field_declaration: 'field',
    trait_item: 'trait',
    impl_item: 'impl',
    mod_item: 'module',
    type_item: 'type',
    associated_type: 'type',
    const_item: 'constant',
    static_item: 'variable',
    macro_definition: 'macro',
  },
  getNames: (node) => (node.type === 'impl_item' ? toNames([getBaseType(node.childForFieldName('type')!)]) : undefined),
  leadingNodes: ['attribute_item'],
};

function findNestedCommentEnd(text: string, from: number): number {
  const delimiters = /\/\*|\*\//g;
  delimiters.lastIndex = from;
  for (let depth = 1; depth > 0;) {
    const match = delimiters.exec(text);
    if (!match) return -1;
    depth += match[0] === '/*' ? 1 : -1;
  }
  return delimiters.lastIndex;
}

/** Returns `Stack` for `&'a store::Stack<T>`. */
function getBaseType(type: Node): Node {
  for (let inner: Node | null = type; inner; inner = type.childForFieldName('type') ?? type.childForFieldName('name')) {
    type = inner;
  }
  return type;
}
