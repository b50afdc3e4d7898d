import * as v from 'valibot';
import { LIMITS } from '../limits.ts';
import { TIERS } from '../selection.ts';
import { MODES } from '../mode.ts';
import {
  addDescription,
  positiveIntegerSchema,
  singleLineSchema,
  createOptionalField,
  createDefaultedField,
  projectPathSchema,
  shellCommandSchema,
  createTableSchema,
  createRecordSchema,
} from './fields.ts';
import { mcpServersSchema } from './mcp-servers.ts';
import { projectSandboxSchema } from './sandbox.ts';

const trackedTableSchema = createTableSchema({
  path: addDescription("A file, directory or glob, relative to the project's root.", projectPathSchema),
  auto_aggregate: createDefaultedField(
    'Whether it is sent without being pinned, attached or injected.',
    v.boolean(),
    true,
  ),
  force_full: createDefaultedField('Whether it is sent whole, whatever the tier.', v.boolean(), false),
});

const trackedEntrySchema = v.pipe(
  v.union([projectPathSchema, trackedTableSchema]),
  v.transform((entry) =>
    typeof entry === 'string' ? { path: entry, auto_aggregate: true, force_full: false } : entry,
  ),
);

const contextSchema = createTableSchema({
  tier: createDefaultedField('The view that tracked files get.', v.picklist(TIERS), 'skeleton'),
  budget_tokens: createDefaultedField(
    'The most tokens of context that one run may compose.',
    positiveIntegerSchema,
    LIMITS.contextTokens,
  ),
  on_overflow: createDefaultedField(
    'What happens when pins, notes and rules do not fit: the run is refused, or what does not fit is omitted.',
    v.picklist(['refuse', 'omit']),
    'refuse',
  ),
  prune: createDefaultedField(
    'Whether old tool results are replaced by placeholders when that saves tokens.',
    v.boolean(),
    true,
  ),
  never_send: createDefaultedField(
    'Files, directories and globs that are withheld from every model.',
    v.array(projectPathSchema),
    [],
  ),
  include_generated: createDefaultedField(
    'Whether directories and globs select lock files, minified files and other generated files.',
    v.boolean(),
    false,
  ),
  map: createDefaultedField(
    "Whether a thread's first message gets a map of the best files when it selects none.",
    v.boolean(),
    true,
  ),
  rules: createDefaultedField(
    'Which rule files the builtin runner loads: all that apply, those of the root, or none.',
    v.picklist(['all', 'root', 'none']),
    'all',
  ),
});

export const projectSchema = addDescription(
  "A Waybill project's shared settings: .waybill/project.toml.",
  createTableSchema({
    tracked_files: createDefaultedField(
      'Files that fill the context automatically. A later entry overrides an earlier one.',
      v.array(trackedEntrySchema),
      [],
    ),
    verify: createOptionalField(
      'The shell command that checks a run which changed files. Needs `waybill trust`.',
      shellCommandSchema,
    ),
    setup: createOptionalField(
      'The shell command that prepares each new worktree. Needs `waybill trust`.',
      shellCommandSchema,
    ),
    mode: createOptionalField('The mode of new threads. One above "ask" needs `waybill trust`.', v.picklist(MODES)),
    sandbox: createOptionalField(
      'Additional access for sandboxed commands. Needs `waybill trust`.',
      projectSandboxSchema,
    ),
    context: createDefaultedField('How context is composed.', contextSchema, {}),
    encodings: createDefaultedField(
      'Charsets by glob, for files that are not UTF-8. A later entry wins.',
      createRecordSchema(singleLineSchema, projectPathSchema),
      {},
    ),
    mcp_servers: createDefaultedField(
      'MCP servers whose tools the agent gets, by name. They need `waybill trust`.',
      mcpServersSchema,
      {},
    ),
  }),
);
