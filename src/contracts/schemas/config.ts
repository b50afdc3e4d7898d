import * as v from 'valibot';
import { EFFORTS } from '../effort.ts';
import { MODES } from '../mode.ts';
import {
  addDescription,
  httpUrlSchema,
  nonNegativeNumberSchema,
  commandLineSchema,
  positiveIntegerSchema,
  singleLineSchema,
  createOptionalField,
  rejectNonTables,
  createDefaultedField,
  createTableSchema,
  createRecordSchema,
  envNamesSchema,
} from './fields.ts';
import { headersSchema } from './headers.ts';
import { mcpServersSchema } from './mcp-servers.ts';
import { allowedCommandSchema, userSandboxSchema } from './sandbox.ts';

const priceSchema = createTableSchema({
  input: addDescription('US dollars for a million input tokens.', nonNegativeNumberSchema),
  output: addDescription('US dollars for a million output tokens.', nonNegativeNumberSchema),
  cache_read: createOptionalField('US dollars for a million tokens read from the cache.', nonNegativeNumberSchema),
  cache_write: createOptionalField('US dollars for a million tokens written to the cache.', nonNegativeNumberSchema),
});

// API keys mix cases or contain dashes, and environment variable names rarely do.
const apiKeyEnvNameSchema = v.pipe(
  v.string(),
  v.regex(
    /^(?:[A-Z_][A-Z0-9_]*|[a-z_][a-z0-9_]*)$/,
    'must be the name of an environment variable, such as "LOCAL_KEY", and never the key itself',
  ),
);

export const routeSchema = createTableSchema({
  protocol: addDescription(
    'The API that the endpoint speaks.',
    v.picklist(['anthropic', 'openai-chat', 'openai-responses', 'gemini', 'ollama']),
  ),
  base_url: createOptionalField("The endpoint's address, as that protocol's SDK takes it.", httpUrlSchema),
  api_key_env: createOptionalField('The environment variable that holds the key.', apiKeyEnvNameSchema),
  headers: createOptionalField('Headers for each request. ${NAME} stands for an environment variable.', headersSchema),
  effort: createOptionalField("How much this route's models reason.", v.picklist(EFFORTS)),
  context_tokens: createOptionalField("The model's context window.", positiveIntegerSchema),
  max_output_tokens: createOptionalField('The most tokens in one reply.', positiveIntegerSchema),
  images: createOptionalField('Whether the model takes images.', v.boolean()),
  updates: createOptionalField(
    'How a changed file is sent: as a diff where that keeps the cache warm, or always whole.',
    v.picklist(['auto', 'whole']),
  ),
  explicit_cache: createDefaultedField(
    'When to create a Gemini explicit cache.',
    v.picklist(['auto', 'always', 'never']),
    'auto',
  ),
  prices: createDefaultedField(
    'Prices by model name. They replace the built-in ones.',
    createRecordSchema(priceSchema),
    {},
  ),
  enabled: createDefaultedField('Whether the route may be used.', v.boolean(), true),
  command: createOptionalField('A server that Waybill starts for this route, and its arguments.', commandLineSchema),
  health_url: createOptionalField('The address that answers once that server is ready.', httpUrlSchema),
  pass_env: createDefaultedField('Secret environment variables that this server may see.', envNamesSchema, []),
});

export const runnerSchema = createTableSchema({
  protocol: addDescription('The protocol that the program speaks.', v.picklist(['codex', 'acp'])),
  command: addDescription('The program and its arguments.', commandLineSchema),
  pass_env: createDefaultedField('Secret environment variables that the program may see.', envNamesSchema, []),
});

const builtinRouteSchema = createOptionalField(
  'Changes to the built-in route of this name.',
  createTableSchema({ ...routeSchema.entries, protocol: v.optional(routeSchema.entries.protocol) }),
);

const builtinRunnerSchema = createOptionalField(
  'Changes to the built-in runner of this name.',
  createTableSchema({
    ...runnerSchema.entries,
    protocol: v.optional(runnerSchema.entries.protocol),
    command: v.optional(runnerSchema.entries.command),
  }),
);

const routesSchema = v.objectWithRest(
  {
    anthropic: builtinRouteSchema,
    openai: builtinRouteSchema,
    gemini: builtinRouteSchema,
    openrouter: builtinRouteSchema,
    ollama: builtinRouteSchema,
  },
  routeSchema,
);

const runnersSchema = v.objectWithRest(
  {
    codex: builtinRunnerSchema,
    gemini: builtinRunnerSchema,
    opencode: builtinRunnerSchema,
    claude: builtinRunnerSchema,
    'claude-agent-acp': builtinRunnerSchema,
  },
  runnerSchema,
);

export const configSchema = addDescription(
  "One user's own Waybill settings: config.toml in WAYBILL_HOME.",
  createTableSchema({
    default_model: createOptionalField('The model of new threads, as ROUTE/MODEL.', singleLineSchema),
    default_agent: createOptionalField('The agent or runner of new threads.', singleLineSchema),
    default_mode: createOptionalField('The mode of new threads.', v.picklist(MODES)),
    effort: createOptionalField('How much models reason, unless a route or an agent sets it.', v.picklist(EFFORTS)),
    allow_commands: createDefaultedField(
      'Shell commands, and patterns such as "git diff *", that run without asking.',
      v.array(allowedCommandSchema),
      [],
    ),
    sandbox: createOptionalField("The sandbox for the agent's commands.", userSandboxSchema),
    routes: createDefaultedField('Model endpoints, by name.', rejectNonTables(routesSchema), {}),
    runners: createDefaultedField('Other agents that Waybill can drive, by name.', rejectNonTables(runnersSchema), {}),
    mcp_servers: createDefaultedField('MCP servers whose tools the agent gets, by name.', mcpServersSchema, {}),
  }),
);
