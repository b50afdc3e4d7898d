import * as v from 'valibot';
import { TIERS } from '../selection.ts';
import { EFFORTS } from '../effort.ts';
import { MODES } from '../mode.ts';
import {
  addDescription,
  positiveIntegerSchema,
  singleLineSchema,
  createOptionalField,
  positiveNumberSchema,
  createDefaultedField,
  projectPathSchema,
  createTableSchema,
  textSchema,
} from './fields.ts';

const limitsSchema = createTableSchema({
  steps: createOptionalField('The most model steps in one run.', positiveIntegerSchema),
  cost_usd: createOptionalField('The most US dollars that one run may cost.', positiveNumberSchema),
  timeout_s: createOptionalField('The most seconds that one run may take.', positiveNumberSchema),
  budget_tokens: createOptionalField('The most tokens of context that one run may compose.', positiveIntegerSchema),
});

export const agentSchema = addDescription(
  'A Waybill agent: .waybill/agents/NAME.toml.',
  createTableSchema({
    description: createOptionalField('What the agent is for.', textSchema),
    runner: createOptionalField('What runs the loop: "builtin", or the name of a runner.', singleLineSchema),
    model: createOptionalField("ROUTE/MODEL, or another runner's own model name.", singleLineSchema),
    instructions: createOptionalField('What the agent is told in every run.', textSchema),
    mode: createOptionalField(
      'What it may do without asking. A mode above "ask" needs `waybill trust`.',
      v.picklist(MODES),
    ),
    effort: createOptionalField('How much the model reasons.', v.picklist(EFFORTS)),
    tier: createOptionalField('The view that tracked files get.', v.picklist(TIERS)),
    history: createDefaultedField('Whether a run sees the earlier discussion.', v.picklist(['full', 'none']), 'full'),
    pins: createDefaultedField(
      'Files, directories, globs, path:10-40 and path#Symbol to pin.',
      v.array(projectPathSchema),
      [],
    ),
    skills: createDefaultedField('Skills that are loaded for every run.', v.array(singleLineSchema), []),
    limits: createDefaultedField('Limits on one run.', limitsSchema, {}),
  }),
);
