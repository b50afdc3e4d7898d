// Adapts an MCP tool's input schema to the subset that every provider accepts. One rejected schema fails every request.
import { unescape } from 'node:querystring';
import type { Json } from '../../contracts/messages.ts';

type Schema = { [key: string]: Json };

export interface AdaptedSchema {
  parameters: Schema;
  /** Returns the model's `input` with the server's own property names. */
  restoreInput(input: object): Record<string, unknown>;
}

/** Anthropic's rule for the names of top-level properties. */
const VALID_PROPERTY_NAME = /^[\w.-]{1,64}$/;
const MAX_RENAMED_CHARS = 60;
const MAX_SCHEMA_DEPTH = 64;
/** Bounds the work for references that refer to each other. */
const MAX_MERGED_BRANCHES = 1000;
/** Keywords that Anthropic or OpenAI rejects at the root. The server still validates the input. */
const REMOVED_ROOT_KEYWORDS = ['$schema', '$ref', 'anyOf', 'oneOf', 'allOf', 'enum', 'const', 'not', 'required'];
const SCHEMA_MAP_KEYWORDS = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas'];
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];

/** Throws an error whose message is the reason, if `rawSchema` cannot be adapted. */
export function adaptInputSchema(rawSchema: unknown): AdaptedSchema {
  const root = isSchema(rawSchema) ? rawSchema : {};
  if (![root.type ?? 'object'].flat().includes('object')) throw new Error('its input is not an object');
  const { properties, required } = mergeBranches(root, root, { branchCount: 0 });

  const adaptedNames = new Map<string, string>();
  const usedNames = new Set(properties.keys());
  for (const name of properties.keys()) {
    adaptedNames.set(name, VALID_PROPERTY_NAME.test(name) ? name : allocatePropertyName(name, usedNames));
  }
  const originalNames = new Map([...adaptedNames].map(([original, adapted]) => [adapted, original]));
  const requiredNames = [...required].flatMap((name) => adaptedNames.get(name) ?? []);
  const flattened: Schema = {
    type: 'object',
    ...Object.fromEntries(
      Object.entries(root).filter(([key]) => key !== 'type' && !REMOVED_ROOT_KEYWORDS.includes(key)),
    ),
    properties: Object.fromEntries([...properties].map(([name, schema]) => [adaptedNames.get(name)!, schema])),
    ...(requiredNames.length > 0 && { required: requiredNames }),
  };
  return {
    parameters: repairSchema(flattened, flattened, 0) as Schema,
    restoreInput: (input) =>
      Object.fromEntries(Object.entries(input).map(([name, value]) => [originalNames.get(name) ?? name, value])),
  };
}

/** Returns the properties of `schema` and of all its branches. A property is required if every alternative needs it. */
function mergeBranches(
  schema: Schema,
  root: Schema,
  budget: { branchCount: number },
): { properties: Map<string, Json>; required: Set<string> } {
  if (++budget.branchCount > MAX_MERGED_BRANCHES) throw new Error('its input schema refers to itself or is too large');
  const properties = new Map(Object.entries(isSchema(schema.properties) ? schema.properties : {}));
  const ownNames = new Set(properties.keys());
  let required = new Set(Array.isArray(schema.required) ? schema.required.map(String) : []);
  const branchesByKeyword = {
    allOf: [resolveReference(schema.$ref, root), schema.allOf],
    anyOf: [schema.anyOf],
    oneOf: [schema.oneOf],
  };

  for (const [keyword, values] of Object.entries(branchesByKeyword)) {
    const branches = values
      .flat()
      .filter(isSchema)
      .map((branch) => mergeBranches(branch, root, budget));
    for (const [name, property] of branches.flatMap((branch) => [...branch.properties])) {
      if (!ownNames.has(name)) properties.set(name, uniteSchemas(properties.get(name), property));
    }
    if (branches.length === 0) continue;
    const requiredSets = branches.map((branch) => branch.required);
    required = required.union(requiredSets.reduce((a, b) => (keyword === 'allOf' ? a.union(b) : a.intersection(b))));
  }
  return { properties, required };
}

function uniteSchemas(existing: Json | undefined, added: Json): Json {
  if (existing === undefined) return added;
  const isUnion = isSchema(existing) && Object.keys(existing).length === 1 && Array.isArray(existing.anyOf);
  const alternatives = isUnion ? (existing.anyOf as Json[]) : [existing];
  const isKnown = alternatives.some((alternative) => JSON.stringify(alternative) === JSON.stringify(added));
  return isKnown ? existing : { anyOf: [...alternatives, added] };
}

/** Removes references that do not resolve in `root`, and adds the `items` that OpenAI requires of an array. */
function repairSchema(value: Json, root: Schema, depth: number): Json {
  if (depth > MAX_SCHEMA_DEPTH) throw new Error(`its input schema is nested more than ${MAX_SCHEMA_DEPTH} levels deep`);
  const repairChild = (child: Json): Json => repairSchema(child, root, depth + 1);
  if (Array.isArray(value)) return value.map(repairChild);
  if (!isSchema(value)) return value;

  const entries = Object.entries(value).flatMap(([keyword, child]): [string, Json][] => {
    if (keyword === '$ref' && resolveReference(child, root) === undefined) return [];
    // Draft 3 had `required: true` on a property, which current drafts reject.
    if (keyword === 'required' && !Array.isArray(child)) return [];
    if (DATA_KEYWORDS.includes(keyword)) return [[keyword, child]];
    if (!SCHEMA_MAP_KEYWORDS.includes(keyword) || !isSchema(child)) return [[keyword, repairChild(child)]];
    return [[keyword, Object.fromEntries(Object.entries(child).map(([name, schema]) => [name, repairChild(schema)]))]];
  });
  return { ...Object.fromEntries(entries), ...(value.type === 'array' && value.items === undefined && { items: {} }) };
}

/** Resolves a JSON Pointer into `root`. Returns undefined for any other reference. */
function resolveReference(reference: Json | undefined, root: Schema): Json | undefined {
  if (typeof reference !== 'string' || !/^#($|\/)/.test(reference)) return undefined;
  let target: Json | undefined = root;
  for (const segment of reference.split('/').slice(1)) {
    const key = unescape(segment).replaceAll('~1', '/').replaceAll('~0', '~');
    target = Object.hasOwn(Object(target), key) ? (target as Schema)[key] : undefined;
  }
  return target;
}

function allocatePropertyName(name: string, usedNames: Set<string>): string {
  const base =
    name
      .replaceAll(/[^\w.-]+/g, '_')
      .replace(/_$/, '')
      .slice(0, MAX_RENAMED_CHARS) || 'property';
  let candidate = base;
  for (let suffix = 2; usedNames.has(candidate); suffix++) candidate = `${base}_${suffix}`;
  usedNames.add(candidate);
  return candidate;
}

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
