import type { Comment, Node, Program } from 'oxc-parser';
import { createDocCommentLookup } from '../offsets.ts';
import type { Declaration } from '../syntax.ts';
import { isFunctionExpression, findModuleWrappers, unwrapExpression } from './bodies.ts';

/** A declared name, and the node that contains its members. */
interface DeclaredName {
  name: string | undefined;
  kind: string;
  value?: Node | null;
}

export function collectScriptDeclarations(text: string, program: Program, comments: Comment[]): Declaration[] {
  const includeDocComment = createDocCommentLookup(text, comments);
  const declarations: Declaration[] = [];
  const pending = [{ owner: program as Node, prefix: '' }];
  for (const { owner, prefix } of pending) {
    for (const member of getMembers(owner)) {
      const inner = 'declaration' in member && member.declaration ? member.declaration : member;
      // Decorators may come before `export`, outside both nodes.
      const first = Math.min(member.start, ('decorators' in inner && inner.decorators?.[0]?.start) || member.start);
      const start = includeDocComment(first);
      for (const { name, kind, value } of getDeclaredNames(inner, member.type === 'ExportDefaultDeclaration')) {
        if (name) declarations.push({ name: prefix + name, kind, start, end: member.end });
        if (value) pending.push({ owner: unwrapExpression(value), prefix: name ? `${prefix}${name}.` : prefix });
      }
    }
  }
  return declarations.sort((a, b) => a.start - b.start);
}

function getMembers(node: Node): Node[] {
  switch (node.type) {
    case 'Program':
    case 'ClassBody':
    case 'TSInterfaceBody':
    case 'TSModuleBlock':
      return node.body;
    case 'ClassExpression':
      return node.body.body;
    case 'TSEnumBody':
    case 'TSTypeLiteral':
      return node.members;
    case 'ObjectExpression':
      return node.properties;
    case 'UnaryExpression':
      return getMembers(unwrapExpression(node.argument));
    default:
      return findModuleWrappers(node).flatMap((wrapper) => {
        const { body } = wrapper as { body: Node };
        return body.type === 'BlockStatement' ? body.body : [];
      });
  }
}

function getDeclaredNames(node: Node, isDefault: boolean): DeclaredName[] {
  const fallback = isDefault ? 'default' : undefined;
  switch (node.type) {
    case 'FunctionDeclaration':
    case 'TSDeclareFunction':
      return [{ name: node.id?.name ?? fallback, kind: 'function' }];
    case 'ClassDeclaration':
      return [{ name: node.id?.name ?? fallback, kind: 'class', value: node.body }];
    case 'TSInterfaceDeclaration':
      return [{ name: node.id.name, kind: 'interface', value: node.body }];
    case 'TSEnumDeclaration':
      return [{ name: node.id.name, kind: 'enum', value: node.body }];
    case 'TSTypeAliasDeclaration':
      return [{ name: node.id.name, kind: 'type', value: node.typeAnnotation }];
    case 'TSModuleDeclaration':
      return [{ name: getNodeName(node.id), kind: 'namespace', value: node.body }];
    case 'TSEnumMember':
      return [{ name: getNodeName(node.id), kind: 'constant' }];
    case 'MethodDefinition':
    case 'TSAbstractMethodDefinition':
    case 'TSMethodSignature':
      return [{ name: getNodeName(node.key), kind: 'method' }];
    case 'PropertyDefinition':
    case 'TSAbstractPropertyDefinition':
    case 'AccessorProperty':
    case 'Property':
      return [createAssignedName(getNodeName(node.key), node.value, 'field')];
    case 'TSPropertySignature':
      return [{ name: getNodeName(node.key), kind: 'field' }];
    case 'VariableDeclaration':
      return node.declarations.flatMap(({ id, init }) =>
        id.type === 'Identifier'
          ? [createAssignedName(id.name, init, 'variable')]
          : getBoundNames(id).map((name) => ({ name, kind: 'variable' })),
      );
    case 'ExpressionStatement': {
      const { expression } = node;
      if (expression.type !== 'AssignmentExpression') return [createAssignedName(undefined, expression, 'variable')];
      const name = getNodeName(expression.left)?.replaceAll(/^(?:module\.)?exports(?:\.|$)|\.prototype\b/g, '');
      return [createAssignedName(name, expression.right, 'variable')];
    }
    default:
      return isDefault ? [createAssignedName('default', node, 'variable')] : [];
  }
}

function createAssignedName(name: string | undefined, value: Node | null, kind: string): DeclaredName {
  if (value && isFunctionExpression(unwrapExpression(value)))
    return { name, kind: kind === 'field' ? 'method' : 'function' };
  return { name, kind, value };
}

function getNodeName(node: Node): string | undefined {
  switch (node.type) {
    case 'Identifier':
      return node.name;
    case 'PrivateIdentifier':
      return `#${node.name}`;
    case 'Literal':
      return String(node.value);
    case 'TSQualifiedName':
      return `${getNodeName(node.left)}.${node.right.name}`;
    case 'MemberExpression': {
      const [owner, property] = [getNodeName(node.object), getNodeName(node.property)];
      return owner && property ? `${owner}.${property}` : property;
    }
    default:
      return undefined;
  }
}

function getBoundNames(pattern: Node | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ObjectPattern':
      return pattern.properties.flatMap(getBoundNames);
    case 'ArrayPattern':
      return pattern.elements.flatMap(getBoundNames);
    case 'Property':
      return getBoundNames(pattern.value);
    case 'AssignmentPattern':
      return getBoundNames(pattern.left);
    case 'RestElement':
      return getBoundNames(pattern.argument);
    default:
      return [];
  }
}
