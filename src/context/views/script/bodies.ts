import { type Node, type Program, visitorKeys } from 'oxc-parser';
import type { HiddenSpan } from '../cuts.ts';

/** Returns the outermost function bodies. The traversal is iterative, and skips bodies and types. */
export function findScriptBodies(program: Program): HiddenSpan[] {
  const spans: HiddenSpan[] = [];
  const pending: Node[] = [program];
  const wrappers = new Set<Node>();
  for (let node = pending.pop(); node; node = pending.pop()) {
    switch (node.type) {
      case 'FunctionDeclaration':
      case 'FunctionExpression':
      case 'ArrowFunctionExpression': {
        const { body } = node;
        if (!body) continue;
        // A curried function's inner parameters are part of its signature.
        if (wrappers.has(node) || body.type === 'ArrowFunctionExpression') pending.push(body);
        else if (body.type === 'BlockStatement')
          spans.push({ start: body.start + 1, end: body.end - 1, marker: 'slashes' });
        else spans.push({ start: body.start, end: body.end, marker: 'arrowBody' });
        continue;
      }
      case 'CallExpression':
        for (const wrapper of findModuleWrappers(node)) wrappers.add(wrapper);
        break;
      case 'ImportDeclaration':
      case 'TSInterfaceDeclaration':
      case 'TSTypeAliasDeclaration':
      case 'TSTypeAnnotation':
        continue;
    }
    for (const key of visitorKeys[node.type] ?? []) {
      const value = (node as unknown as Record<string, Node | (Node | null)[] | null | undefined>)[key];
      if (!Array.isArray(value)) {
        if (value) pending.push(value);
      } else for (const child of value) if (child) pending.push(child);
    }
  }
  return spans;
}

/**
 * Returns the functions of `call` that only provide a module scope: an IIFE, or a UMD or AMD factory. Their
 * declarations are the file's effective top level.
 */
export function findModuleWrappers(call: Node): Node[] {
  if (call.type !== 'CallExpression') return [];
  let callee = unwrapExpression(call.callee);
  if (callee.type === 'MemberExpression') callee = unwrapExpression(callee.object);
  if (!isFunctionExpression(callee) && !(call.callee.type === 'Identifier' && call.callee.name === 'define')) return [];
  return [callee, ...call.arguments.map(unwrapExpression)].filter(isFunctionExpression);
}

/** Strips the parentheses and type assertions around an expression. */
export function unwrapExpression(node: Node): Node {
  while (
    node.type === 'ParenthesizedExpression' ||
    node.type === 'TSAsExpression' ||
    node.type === 'TSSatisfiesExpression'
  ) {
    node = node.expression;
  }
  return node;
}

export function isFunctionExpression(node: Node): boolean {
  return node.type === 'FunctionExpression' || node.type === 'ArrowFunctionExpression';
}
