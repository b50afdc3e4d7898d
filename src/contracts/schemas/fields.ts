// Shared field schemas for settings files. Each check has a JSON Schema equivalent, so editors and the parser agree.
import * as v from 'valibot';

/** Adds the `description` that editors show for a key. */
export function addDescription<S extends v.GenericSchema>(description: string, schema: S): S {
  // JSON Schema describes the input and stops at the first transformation, so the description must precede it.
  const steps = 'pipe' in schema ? (schema.pipe as [v.GenericSchema]) : ([schema] as [v.GenericSchema]);
  const [first, ...rest] = steps;
  return v.pipe(first, v.description(description), ...rest) as unknown as S;
}

/** Creates the schema of an optional key. */
export function createOptionalField<S extends v.GenericSchema>(
  description: string,
  schema: S,
): v.OptionalSchema<S, undefined> {
  return v.optional(addDescription(description, schema));
}

/** Creates the schema of a key that defaults to `defaultValue`. */
export function createDefaultedField<S extends v.GenericSchema>(
  description: string,
  schema: S,
  defaultValue: v.InferInput<S>,
): v.OptionalSchema<S, () => v.InferInput<S>> {
  return v.optional(addDescription(description, schema), () => defaultValue);
}

/** Creates the schema of a TOML table that accepts only the keys in `entries`. */
export function createTableSchema<E extends v.ObjectEntries>(entries: E): v.StrictObjectSchema<E, undefined> {
  return rejectNonTables(v.strictObject(entries));
}

/** Creates the schema of a TOML table with user-defined keys. */
export function createRecordSchema<S extends v.GenericSchema>(
  value: S,
  key: v.GenericSchema<string> = v.string(),
): v.RecordSchema<v.GenericSchema<string>, S, undefined> {
  return rejectNonTables(v.record(key, value));
}

/**
 * Makes `schema` reject arrays and dates. Valibot treats them as objects, so it would accept `encodings = ["koi8-r"]`
 * as a table.
 */
export function rejectNonTables<S extends v.GenericSchema>(schema: S): S {
  const runSchema: v.GenericSchema['~run'] = (dataset, config) => {
    const isArrayOrDate = Array.isArray(dataset.value) || dataset.value instanceof Date;
    return schema['~run'](isArrayOrDate ? { value: null } : dataset, config);
  };
  return { ...schema, '~run': runSchema };
}

/** A pattern that matches valid text from its start, and the error message for text that does not match. */
type TextRule = [RegExp, string];

/**
 * Creates the schema of a string that matches all `rules`. A JSON Schema string has one pattern, so the rules are
 * combined.
 */
export function createTextSchema(...rules: TextRule[]): v.GenericSchema<string> {
  const combinedPattern = new RegExp(`^${rules.map(([pattern]) => `(?=${pattern.source})`).join('')}`);
  return v.pipe(
    v.string(),
    v.regex(combinedPattern, ({ input }) => rules.find(([pattern]) => !pattern.test(input))![1]),
  );
}

const ESCAPE_HINT =
  'contains a control character, which is what \\t, \\n or \\b mean between double quotes. Write / for \\, or use single quotes';

const NOT_EMPTY: TextRule = [/^\s*\S/, 'must not be empty'];
/* oxlint-disable no-control-regex */
const NO_CONTROL_CHARACTERS: TextRule = [/^[^\x00-\x1f]*$/, ESCAPE_HINT];
const NO_CONTROL_CHARACTERS_MULTILINE: TextRule = [/^[^\x00-\x1f]*(?:\r?\n\t*[^\x00-\x1f]*)*$/, ESCAPE_HINT];
/* oxlint-enable no-control-regex */

export const textSchema = createTextSchema(NOT_EMPTY);
export const singleLineSchema = createTextSchema(NOT_EMPTY, NO_CONTROL_CHARACTERS);
export const shellCommandSchema = createTextSchema(NOT_EMPTY, NO_CONTROL_CHARACTERS_MULTILINE);

export const identifierSchema = createTextSchema([
  /^[A-Za-z0-9][\w-]{0,63}$/,
  'must be at most 64 letters, digits, dashes and underscores',
]);

export const commandLineSchema = v.pipe(
  v.array(
    createTextSchema(NO_CONTROL_CHARACTERS),
    'must be a list of the program and its arguments, such as ["opencode", "acp"]',
  ),
  v.minLength(1, 'must name a program'),
);

export const positiveIntegerSchema = v.pipe(
  v.number(),
  v.integer('must be an integer'),
  v.minValue(1, 'must be at least 1'),
  v.maxValue(Number.MAX_SAFE_INTEGER, 'is too large'),
);

export function createIntegerRangeSchema(min: number, max: number): v.GenericSchema<number> {
  const rangeMessage = `must be from ${min} to ${max}`;
  return v.pipe(
    v.number(),
    v.integer('must be an integer'),
    v.minValue(min, rangeMessage),
    v.maxValue(max, rangeMessage),
  );
}

export const nonNegativeNumberSchema = v.pipe(
  v.number(),
  v.minValue(0, 'must not be negative'),
  v.maxValue(Number.MAX_SAFE_INTEGER, 'is too large'),
);

export const positiveNumberSchema = v.pipe(
  v.number(),
  v.gtValue(0, 'must be greater than 0'),
  v.maxValue(Number.MAX_SAFE_INTEGER, 'is too large'),
);

export const httpUrlSchema = v.pipe(
  v.string(),
  v.regex(/^https?:\/\/[^\s/]\S*$/, 'must be a URL that starts with http:// or https://'),
);

export const envNamesSchema = v.array(
  v.pipe(v.string(), v.regex(/^[A-Za-z_][A-Za-z0-9_]*$/, 'must be the name of an environment variable, with no value')),
);

/** A file, directory or glob, with either platform's separators. The output is normalized by `normalizeProjectPath`. */
export const projectPathSchema = v.pipe(
  createTextSchema(
    NOT_EMPTY,
    NO_CONTROL_CHARACTERS,
    [/^(?!\s*(?:~|[A-Za-z]:)?[/\\])/, "must be relative to the project's root, with no leading / or drive"],
    [/^(?!(?:\s*|.*[/\\])\.\.(?:[/\\]|\s*$))/, 'must stay inside the project, with no ".." in it'],
    [/^(?!\s*!)/, 'cannot start with "!". To leave a tracked file out, add it with auto_aggregate = false'],
  ),
  v.transform(normalizeProjectPath),
);

/** Normalizes `rawPath` to forward slashes, with no `./`, repeated slash or trailing slash. The root is `.`. */
function normalizeProjectPath(rawPath: string): string {
  // If `rawPath` has forward slashes, a backslash before a bracket is a glob escape. Any other backslash is a Windows
  // separator.
  const separators = rawPath.includes('/') ? /\/|\\(?![[\](){}])/ : /\\/;
  const segments = rawPath.trim().split(separators);
  return segments.filter((segment) => segment !== '' && segment !== '.').join('/') || '.';
}
