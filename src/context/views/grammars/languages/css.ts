import type { Node } from 'web-tree-sitter';
import { findChild, findTokenContents, type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'css',
  comments: ['comment'],
  commentMarker: 'blockComment',
  functions: ['block', 'keyframe_block_list'],
  findBody: (node) =>
    node.namedChildren.some(isDefinition) ? null : findTokenContents(node, ['{'], '}', 'blockComment'),
  declarations: { rule_set: 'rule', keyframes_statement: 'keyframes' },
  getNames(node) {
    const selectors = findChild(node, 'selectors')?.namedChildren.filter(({ type }) => type !== 'comment');
    if (!selectors && node.type !== 'keyframes_statement') return toNames([findChild(node, 'name')]);
    return toNames(selectors ?? [findChild(node, 'keyframes_name')]).map(({ name }) => ({
      name: name.replaceAll(/\s+/g, ' '),
    }));
  },
};

/** Returns whether a child of a block is a nested rule or a custom property, which other files can refer to. */
function isDefinition(child: Node): boolean {
  return child.type === 'declaration' ? child.text.startsWith('--') : child.lastChild?.type.includes('block') === true;
}
