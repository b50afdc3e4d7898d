// The grammar has no nodes for definitions: `def` and `defmodule` are calls, and `@doc` is a unary operator.
import type { Node } from 'web-tree-sitter';
import type { HiddenSpan } from '../../cuts.ts';
import { findChild, findTokenContents, type Grammar } from '../grammar.ts';

const MODULE_KEYWORD = /^def(?:module|protocol|impl)$/;
const FUNCTION_KEYWORD = /^(?:def(?:macro|guard|n)?p?|defdelegate)$/;
const TEST_KEYWORD = /^(?:test|property|setup|setup_all)$/;
const DOC_ATTRIBUTE = /^@(?:module|type)?doc\s+["~]/;
const FUNCTION_ATTRIBUTE = /^@(?:doc|spec|impl|deprecated|tag)\b/;

export const grammar: Grammar = {
  name: 'elixir',
  comments: ['comment'],
  commentMarker: 'hash',
  functions: ['call'],
  findBody(node) {
    const keyword = getKeyword(node);
    if (!FUNCTION_KEYWORD.test(keyword) && !TEST_KEYWORD.test(keyword)) return null;
    const block = findChild(node, 'do_block');
    if (block) return findTokenContents(block, ['do'], 'end', 'hash');
    const value = findKeywordValue(node, 'do:');
    return value ? { start: value.startIndex, end: value.endIndex, marker: 'quoted' } : null;
  },
  findOutlineSpans: (root, _text, comments) =>
    root
      .descendantsOfType('unary_operator')
      .filter((node) => DOC_ATTRIBUTE.test(node.text))
      .map(({ startIndex, endIndex }): HiddenSpan => ({ start: startIndex, end: endIndex, marker: 'hash' }))
      .concat(comments),
  declarations: { call: 'function' },
  getNames(node) {
    const keyword = getKeyword(node);
    const isModule = MODULE_KEYWORD.test(keyword);
    let head = (isModule || FUNCTION_KEYWORD.test(keyword)) && findChild(node, 'arguments')?.firstNamedChild;
    if (!head) return [];
    if (isModule) {
      const target = findKeywordValue(node, 'for:');
      return [{ name: target?.type === 'alias' ? `${head.text}.${target.text}` : head.text, kind: 'module' }];
    }
    if (head.childForFieldName('operator')?.text === 'when') head = head.childForFieldName('left')!;
    return [{ name: (head.childForFieldName('target') ?? head.childForFieldName('operator') ?? head).text }];
  },
  leadingNodes: ['unary_operator'],
  isLeadingNode: (node) => FUNCTION_ATTRIBUTE.test(node.text),
};

function getKeyword(call: Node): string {
  const target = call.childForFieldName('target');
  return target?.type === 'identifier' ? target.text : '';
}

function findKeywordValue(call: Node, key: string): Node | null | undefined {
  const pairs = findChild(findChild(call, 'arguments'), 'keywords')?.namedChildren;
  return pairs?.find((pair) => pair.childForFieldName('key')?.text.trim() === key)?.childForFieldName('value');
}
