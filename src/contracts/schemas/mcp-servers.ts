import * as v from 'valibot';
import {
  addDescription,
  commandLineSchema,
  createDefaultedField,
  createIntegerRangeSchema,
  createOptionalField,
  createRecordSchema,
  createTableSchema,
  envNamesSchema,
  httpUrlSchema,
  positiveNumberSchema,
  singleLineSchema,
} from './fields.ts';
import { headersSchema } from './headers.ts';

const timeoutField = createOptionalField(
  'Seconds that the server may take to start, and to answer a call.',
  positiveNumberSchema,
);

const stdioServerSchema = createTableSchema({
  command: addDescription(
    'The program that speaks MCP on its standard input and output, and its arguments.',
    commandLineSchema,
  ),
  pass_env: createDefaultedField('Secret environment variables that the server may see.', envNamesSchema, []),
  timeout_s: timeoutField,
});

const oauthSchema = createTableSchema({
  client_id: createOptionalField('The client ID, if the server does not register clients itself.', singleLineSchema),
  client_secret_env: createOptionalField('The environment variable that holds the client secret.', envNamesSchema.item),
  scope: createOptionalField('The scopes to request, separated by spaces.', singleLineSchema),
  callback_port: createOptionalField('The port of the registered redirect URL.', createIntegerRangeSchema(1, 65_535)),
});

const httpServerSchema = createTableSchema({
  url: addDescription('The address of a server that speaks MCP over HTTP.', httpUrlSchema),
  headers: createOptionalField('Headers for each request. ${NAME} stands for an environment variable.', headersSchema),
  oauth: createOptionalField('Settings for `waybill mcp login`. Most servers need none.', oauthSchema),
  timeout_s: timeoutField,
});

const serverUnionSchema = v.union([stdioServerSchema, httpServerSchema]);

/** Validates only the variant that the `url` key selects, so that an error describes that variant. */
const serverSchema = {
  ...serverUnionSchema,
  '~run': (dataset, config) =>
    ('url' in Object(dataset.value) ? httpServerSchema : stdioServerSchema)['~run'](dataset, config),
} as typeof serverUnionSchema;

export const mcpServersSchema = createRecordSchema(serverSchema);
