import type { Node } from 'web-tree-sitter';
import type { HiddenSpan } from '../../cuts.ts';
import { type Grammar, toNames } from '../grammar.ts';
import { prescanPython } from '../python-prescan.ts';

export const grammar: Grammar = {
  name: 'python',
  comments: ['comment'],
  commentMarker: 'hash',
  functions: ['function_definition'],
  findBody(node, text, view) {
    const block = node.childForFieldName('body');
    const statements = getStatements(block);
    const docstring = view === 'skeleton' && isDocstring(statements[0]) ? statements[0] : undefined;
    const first = statements[docstring ? 1 : 0];
    if (!first) return null;
    const signature = docstring ?? node.childForFieldName('return_type') ?? node.childForFieldName('parameters')!;
    return {
      start: findStartWithComments(text, first, signature.endIndex),
      end: block!.endIndex,
      marker: 'pythonStatement',
    };
  },
  findOutlineSpans(root, _text, comments) {
    const blocks = root.descendantsOfType('class_definition').map((node) => node.childForFieldName('body'));
    return comments.concat([root, ...blocks].flatMap((block) => findDocstrings(block, block === root)));
  },
  declarations: {
    function_definition: 'function',
    class_definition: 'class',
    assignment: 'variable',
    type_alias_statement: 'type',
  },
  getNames(node) {
    const target = node.childForFieldName('left');
    if (!target) return undefined;
    if (target.type === 'type') return toNames([target.descendantsOfType('identifier')[0]]);
    const isList = target.type === 'pattern_list' || target.type === 'tuple_pattern';
    return toNames((isList ? target.namedChildren : [target]).filter((child) => child.type === 'identifier'));
  },
  leadingNodes: ['decorator'],
  prescan: prescanPython,
};

function getStatements(block: Node | null): Node[] {
  return block?.namedChildren.filter((child) => child.type !== 'comment') ?? [];
}

function isDocstring(statement: Node | undefined): boolean {
  if (statement?.type !== 'expression_statement' || statement.namedChildCount !== 1) return false;
  const { type } = statement.firstNamedChild!;
  return type === 'string' || type === 'concatenated_string';
}

/** Returns the spans of standalone string statements, including attribute docstrings. */
function findDocstrings(block: Node | null, isModule: boolean): HiddenSpan[] {
  const statements = getStatements(block);
  const docstrings = statements.filter((statement) => isDocstring(statement) && statement.nextSibling?.type !== ';');
  // A class needs one statement, while a module may have none before `from __future__`.
  const marker = !isModule && docstrings.length === statements.length ? 'pythonStatement' : 'hash';
  return docstrings.map(({ startIndex, endIndex }) => ({ start: startIndex, end: endIndex, marker }));
}

/**
 * Returns the start of `statement`, including the comments before it. The marker is a statement, so it can replace only
 * comments with the same indentation.
 */
function findStartWithComments(text: string, statement: Node, searchStart: number): number {
  const { startIndex } = statement;
  const indent = text.slice(startIndex - statement.startPosition.column, startIndex);
  if (indent.trim() !== '') return startIndex;
  const comment = text.slice(searchStart, startIndex).indexOf(`\n${indent}#`);
  return comment === -1 ? startIndex : searchStart + comment + 1 + indent.length;
}
