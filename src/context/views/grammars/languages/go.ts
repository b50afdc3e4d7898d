import { prescanGo } from '../go-prescan.ts';
import { findBracedBody, type Grammar } from '../grammar.ts';

export const grammar: Grammar = {
  name: 'go',
  comments: ['comment'],
  commentMarker: 'slashes',
  functions: ['function_declaration', 'method_declaration', 'func_literal'],
  findBody: findBracedBody,
  findOutlineSpans(_root, text, comments) {
    // The comments before `import "C"` are C source.
    const cgoImportOffset = text.search(/^import "C"/m);
    const packageOffset = text.search(/^package /m);
    return comments.filter(({ start }) => start < packageOffset || start > cgoImportOffset);
  },
  declarations: {
    function_declaration: 'function',
    method_declaration: 'method',
    method_elem: 'method',
    type_spec: 'type',
    type_alias: 'type',
    field_declaration: 'field',
    const_spec: 'constant',
    var_spec: 'variable',
  },
  getNames(node) {
    const receiver = node.childForFieldName('receiver')?.descendantsOfType('type_identifier')[0];
    return receiver ? [{ name: `${receiver.text}.${node.childForFieldName('name')?.text}` }] : undefined;
  },
  // Since Go 1.26, `new` also takes an expression. The grammar parses that as an ordinary call under any other name.
  rewriteUnsupportedSyntax: (text) => text.replaceAll(/\bnew\((?!\[|<-|(?:map|chan|struct|interface|func)\b)/g, 'New('),
  prescan: prescanGo,
};
