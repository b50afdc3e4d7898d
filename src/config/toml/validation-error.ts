import type { BaseIssue, GenericSchema, IssuePathItem } from 'valibot';
import type { WaybillError } from '../../contracts/errors.ts';
import { findKeyLine, type KeyPath } from './key-location.ts';
import type { ForbiddenKeyCheck } from './settings-file.ts';
import { createConfigError, type SettingsFile } from './settings-file.ts';
import { findClosestMatch } from '../../util/closest-match.ts';

interface ResolvedIssue {
  issue: BaseIssue<unknown>;
  pathItems: IssuePathItem[];
}

/** The properties of a valibot schema that reference its nested schemas. */
interface SchemaNode {
  type: string;
  entries?: Record<string, SchemaNode>;
  wrapped?: SchemaNode;
  item?: SchemaNode;
  value?: SchemaNode;
  rest?: SchemaNode;
  options?: SchemaNode[];
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text between quotes',
  number: 'a number, without quotes',
  boolean: 'true or false, without quotes',
  Array: 'a list, between [ and ]',
  Object: 'a table',
};

/**
 * Creates one error for the most informative of `issues`. It quotes no value, since a misplaced value may be an API
 * key.
 */
export function createValidationError(
  source: SettingsFile,
  schema: GenericSchema,
  issues: BaseIssue<unknown>[],
  checkForbiddenKey?: ForbiddenKeyCheck,
): WaybillError {
  const leafIssues = issues.flatMap((issue) => collectLeafIssues(issue, []));
  // A misspelled key also causes a missing-key issue, and reporting the misspelling is more useful.
  const primaryIssue = leafIssues.find(isUnknownKey) ?? leafIssues[0]!;
  const path = primaryIssue.pathItems.map((pathItem) => pathItem.key as string | number);
  const { cause, remedy } = isUnknownKey(primaryIssue)
    ? (describeWrongVariantKey(schema, primaryIssue, path) ??
      checkForbiddenKey?.(String(path.at(-1))) ??
      describeUnknownKey(schema, path))
    : describeInvalidValue(primaryIssue);
  return createInvalidKeyError(source, path, cause, remedy);
}

/** Creates an error for the key at `path`. `cause` completes a sentence that starts with the key. */
export function createInvalidKeyError(
  source: SettingsFile,
  path: KeyPath,
  cause: string,
  remedy?: string,
): WaybillError {
  return createConfigError(`${source.path}:${findKeyLine(source.text, path)}: ${formatKey(path)} ${cause}.`, remedy);
}

/**
 * Returns the innermost issues under `issue`. Of a union's branches, only the one that matches the value's type is
 * relevant.
 */
function collectLeafIssues(issue: BaseIssue<unknown>, parentPath: IssuePathItem[]): ResolvedIssue[] {
  const pathItems = [...parentPath, ...(issue.path ?? [])];
  const nestedIssues = issue.issues?.filter((inner) => inner.path || inner.kind === 'validation') ?? [];
  return nestedIssues.length > 0
    ? nestedIssues.flatMap((inner) => collectLeafIssues(inner, pathItems))
    : [{ issue, pathItems }];
}

function isUnknownKey({ issue }: ResolvedIssue): boolean {
  return issue.type === 'strict_object' && issue.expected === 'never';
}

/** Describes a key that belongs to another variant of a table. Most are discriminated by `type`. */
function describeWrongVariantKey(
  root: SchemaNode,
  { pathItems }: ResolvedIssue,
  path: KeyPath,
): { cause: string; remedy: string } | undefined {
  if (!getSchemaKeys(findSchemaNodes(root, path.slice(0, -1))).includes(String(path.at(-1)))) return undefined;
  const { type } = pathItems.at(-1)!.input as { type?: string };
  if (type === undefined)
    return { cause: 'cannot be combined with the other keys of this table', remedy: 'Remove it.' };
  return { cause: `is not a key of the type "${type}"`, remedy: 'Remove it, or change the type.' };
}

function describeUnknownKey(root: SchemaNode, path: KeyPath): { cause: string; remedy: string } {
  const key = String(path.at(-1));
  const knownKeys = getSchemaKeys(findSchemaNodes(root, path.slice(0, -1)));
  const cause = 'is not a known key';
  if (path.length > 1 && getSchemaKeys([root]).includes(key)) {
    return { cause, remedy: `Move ${key} to the top of the file, above the first [table].` };
  }
  const parentTable = getSchemaKeys([root]).find((name) => getSchemaKeys(findSchemaNodes(root, [name])).includes(key));
  if (parentTable) return { cause, remedy: `Move ${key} under [${parentTable}].` };
  const suggestion = findClosestMatch(key, knownKeys);
  if (suggestion)
    return { cause: `${cause}; the nearest is ${suggestion}`, remedy: `Rename it to ${suggestion}, or remove it.` };
  return { cause, remedy: `The keys here are ${knownKeys.join(', ')}.` };
}

function describeInvalidValue({ issue, pathItems }: ResolvedIssue): { cause: string; remedy?: string } {
  const last = pathItems.at(-1);
  if (issue.kind === 'validation' || !issue.message.startsWith('Invalid ')) return { cause: issue.message };
  if (last?.type === 'object' && !Object.hasOwn(last.input, last.key)) return { cause: 'is missing' };
  const expected = (issue.expected ?? '').replace(/^\((.*)\)$/, '$1').split(' | ');
  const cause = `must be ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(expected.map((name) => TYPE_NAMES[name] ?? name))}`;
  const choices = expected.filter((name) => name.startsWith('"')).map((name) => name.slice(1, -1));
  const suggestion = typeof issue.input === 'string' ? findClosestMatch(issue.input, choices) : undefined;
  return { cause, remedy: suggestion && `Did you mean "${suggestion}"?` };
}

function findSchemaNodes(root: SchemaNode, path: KeyPath): SchemaNode[] {
  let nodes = unwrapSchema(root);
  for (const key of path) {
    nodes = nodes.flatMap((node) => {
      const inner = node.entries?.[key] ?? node.rest ?? node.item ?? node.value;
      return inner ? unwrapSchema(inner) : [];
    });
  }
  return nodes;
}

function unwrapSchema(node: SchemaNode): SchemaNode[] {
  if (node.wrapped) return unwrapSchema(node.wrapped);
  return node.type === 'union' || node.type === 'variant' ? node.options!.flatMap(unwrapSchema) : [node];
}

function getSchemaKeys(nodes: SchemaNode[]): string[] {
  return [...new Set(nodes.flatMap((node) => Object.keys(node.entries ?? {})))];
}

function formatKey(path: KeyPath): string {
  const parts = path.map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return `.${/^[\w-]+$/.test(key) ? key : JSON.stringify(key)}`;
  });
  return parts.join('').slice(1);
}
