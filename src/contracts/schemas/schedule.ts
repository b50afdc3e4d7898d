import * as v from 'valibot';
import { MODES } from '../mode.ts';
import {
  addDescription,
  identifierSchema,
  singleLineSchema,
  createOptionalField,
  rejectNonTables,
  createDefaultedField,
  createTableSchema,
  createRecordSchema,
  textSchema,
  createTextSchema,
} from './fields.ts';

const cronSchema = createTextSchema([
  /^\s*(?:@(?:hourly|daily|weekly|monthly|yearly)|[\w*?#,/-]+(?:[ \t]+[\w*?#,/-]+){4})\s*$/,
  'must be five fields (minute, hour, day, month, weekday), such as "0 9 * * 1-5"',
]);

const agentTargetSchema = createTableSchema({
  type: addDescription('One run of an agent.', v.literal('agent')),
  name: addDescription('An agent of the project, or a runner such as "builtin".', singleLineSchema),
  prompt: addDescription('The message.', textSchema),
  mode: createOptionalField(
    'What it may do without asking. A mode above "ask" needs `waybill trust`.',
    v.picklist(MODES),
  ),
});

const workflowTargetSchema = createTableSchema({
  type: addDescription('A workflow.', v.literal('workflow')),
  name: addDescription("The workflow's name.", singleLineSchema),
  inputs: createDefaultedField("The workflow's inputs, by name.", createRecordSchema(v.string(), identifierSchema), {}),
});

const evaluationTargetSchema = createTableSchema({
  type: addDescription('An evaluation.', v.literal('evaluation')),
  name: addDescription("The evaluation's name.", singleLineSchema),
});

export const scheduleSchema = addDescription(
  'A Waybill schedule: .waybill/schedules/NAME.toml. It fires only after `waybill schedule enable NAME`.',
  createTableSchema({
    description: createOptionalField('What the schedule is for.', textSchema),
    cron: addDescription('When it fires: minute, hour, day, month and weekday.', cronSchema),
    timezone: addDescription('The time zone that cron is read in, such as "Europe/Berlin" or "UTC".', singleLineSchema),
    overlap: createDefaultedField(
      'What a firing does while the last one has not ended.',
      v.picklist(['skip', 'allow']),
      'skip',
    ),
    missed: createDefaultedField(
      'After times that passed with nothing to fire them: run once, or wait for the next.',
      v.picklist(['once', 'skip']),
      'once',
    ),
    start: addDescription(
      'What it starts.',
      rejectNonTables(v.variant('type', [agentTargetSchema, workflowTargetSchema, evaluationTargetSchema])),
    ),
  }),
);
