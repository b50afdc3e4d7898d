import { type Grammar, toNames } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'ruby',
  comments: ['comment'],
  commentMarker: 'hash',
  // Other blocks are kept: in a class body they contain declarations, as in `included do` and `Struct.new do`.
  functions: ['method', 'singleton_method'],
  findBody(node) {
    const body = node.childForFieldName('body');
    if (!body) return null;
    const closer = node.lastChild!;
    if (closer.type !== 'end' || closer.startPosition.row === node.startPosition.row) {
      // A heredoc's text follows the method, and would parse as code without its opener.
      if (body.descendantsOfType('heredoc_beginning').length > 0) return null;
      return { start: body.startIndex, end: body.endIndex, marker: 'quoted' };
    }
    let first = body;
    for (const child of node.children.toReversed()) {
      if (child.startIndex >= first.startIndex) continue;
      if (child.type !== 'comment' || child.startPosition.row === node.startPosition.row) break;
      first = child;
    }
    return { start: first.startIndex, end: closer.startIndex, marker: 'hash' };
  },
  declarations: {
    module: 'module',
    class: 'class',
    method: 'method',
    singleton_method: 'method',
    assignment: 'constant',
  },
  getNames(node) {
    const target = node.childForFieldName('left');
    return target ? toNames(target.type === 'constant' ? [target] : []) : undefined;
  },
};
