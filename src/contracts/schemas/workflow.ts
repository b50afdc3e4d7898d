import * as v from 'valibot';
import { LIMITS } from '../limits.ts';
import { TIERS } from '../selection.ts';
import { MODES } from '../mode.ts';
import {
  addDescription,
  createIntegerRangeSchema,
  identifierSchema,
  singleLineSchema,
  createOptionalField,
  rejectNonTables,
  createDefaultedField,
  shellCommandSchema,
  createTableSchema,
  createRecordSchema,
  textSchema,
} from './fields.ts';

const commonStepFields = {
  id: addDescription('Its name in needs and in {{steps.ID}}.', identifierSchema),
  needs: createDefaultedField('The steps that must end before it starts.', v.array(identifierSchema), []),
  when: createDefaultedField(
    'It runs if all the steps it needs completed, if one of them failed, or always.',
    v.picklist(['success', 'failure', 'always']),
    'success',
  ),
  if_contains: createDefaultedField(
    "It runs only if each of these steps' output holds this text.",
    createRecordSchema(textSchema, identifierSchema),
    {},
  ),
  may_fail: createDefaultedField('Whether the workflow can complete though this step fails.', v.boolean(), false),
};

const retriesField = createDefaultedField(
  'How many more times it is tried after a failure.',
  createIntegerRangeSchema(0, LIMITS.stepRetries),
  0,
);

const agentStepSchema = createTableSchema({
  type: addDescription('A run of an agent.', v.literal('agent')),
  ...commonStepFields,
  prompt: addDescription('The message. It may hold {{inputs.NAME}} and {{steps.ID}}.', textSchema),
  agent: createOptionalField('An agent of the project, or a runner.', singleLineSchema),
  model: createOptionalField("ROUTE/MODEL, or another runner's own model name.", singleLineSchema),
  mode: createOptionalField(
    'What it may do without asking. A mode above "ask" needs `waybill trust`.',
    v.picklist(MODES),
  ),
  tier: createOptionalField('The view that tracked files get.', v.picklist(TIERS)),
  retries: retriesField,
});

const approvalStepSchema = createTableSchema({
  type: addDescription('A question that waits in the Inbox.', v.literal('approval')),
  ...commonStepFields,
  prompt: addDescription('What the user is shown. It may hold {{inputs.NAME}} and {{steps.ID}}.', textSchema),
});

const verifyStepSchema = createTableSchema({
  type: addDescription('A shell command that must exit with 0.', v.literal('verify')),
  ...commonStepFields,
  command: createOptionalField(
    "The command, or else the project's verify command. Needs `waybill trust`.",
    shellCommandSchema,
  ),
  mode: createDefaultedField(
    'With "auto" it runs without asking, which needs `waybill trust`.',
    v.picklist(['ask', 'auto']),
    'ask',
  ),
  retries: retriesField,
});

const inputSchema = createTableSchema({
  description: createOptionalField('What to give.', textSchema),
  default: createOptionalField('Its value when none is given. Without one, the input is required.', v.string()),
});

export const workflowSchema = addDescription(
  'A Waybill workflow: .waybill/workflows/NAME.toml.',
  createTableSchema({
    description: createOptionalField('What the workflow is for.', textSchema),
    parallel: createDefaultedField(
      'The most steps that run at once.',
      createIntegerRangeSchema(1, LIMITS.parallelSteps),
      4,
    ),
    inputs: createDefaultedField(
      'The values that are given when it starts, by name.',
      createRecordSchema(inputSchema, identifierSchema),
      {},
    ),
    steps: addDescription(
      'Its steps. Those that do not need each other run side by side.',
      v.pipe(
        v.array(rejectNonTables(v.variant('type', [agentStepSchema, approvalStepSchema, verifyStepSchema]))),
        v.minLength(1, 'must contain at least one step'),
        v.maxLength(LIMITS.workflowSteps, `must contain at most ${LIMITS.workflowSteps} steps`),
      ),
    ),
  }),
);
