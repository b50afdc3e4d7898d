import * as v from 'valibot';
import { LIMITS } from '../limits.ts';
import { MODES } from '../mode.ts';
import {
  addDescription,
  createIntegerRangeSchema,
  positiveIntegerSchema,
  identifierSchema,
  singleLineSchema,
  createOptionalField,
  createDefaultedField,
  projectPathSchema,
  shellCommandSchema,
  createTableSchema,
  textSchema,
} from './fields.ts';

const replyChecksSchema = createTableSchema({
  contains: createDefaultedField('Texts that the reply must hold.', v.array(textSchema), []),
  lacks: createDefaultedField('Texts that it must not hold.', v.array(textSchema), []),
  matches: createDefaultedField('JavaScript regular expressions that it must match.', v.array(textSchema), []),
  ignore_case: createDefaultedField('Whether upper and lower case count as the same.', v.boolean(), false),
});

const commandCheckSchema = createTableSchema({
  run: addDescription(
    "A shell command to run in the case's worktree after the reply. Needs `waybill trust`.",
    shellCommandSchema,
  ),
  exit_code: createDefaultedField('The code that it must exit with.', createIntegerRangeSchema(0, 255), 0),
});

const waybillChecksSchema = createTableSchema({
  included: createDefaultedField('Files that must be sent whole.', v.array(projectPathSchema), []),
  sent: createDefaultedField('Files that must be sent, in any view.', v.array(projectPathSchema), []),
  absent: createDefaultedField(
    'Files, directories and globs of which nothing may be sent.',
    v.array(projectPathSchema),
    [],
  ),
  max_tokens: createOptionalField('The most tokens that the context may take.', positiveIntegerSchema),
});

const evaluationCaseSchema = createTableSchema({
  id: addDescription('Its name in the results.', identifierSchema),
  prompt: createOptionalField(
    'The message. A case with no reply or command check calls no model, and needs none.',
    textSchema,
  ),
  pins: createDefaultedField(
    'Files, directories, globs, path:10-40 and path#Symbol to pin.',
    v.array(projectPathSchema),
    [],
  ),
  reply: createOptionalField("Checks on the model's last message.", replyChecksSchema),
  command: createOptionalField("A check on a command's exit code.", commandCheckSchema),
  waybill: createOptionalField('Checks on what is sent.', waybillChecksSchema),
});

export const evaluationSchema = addDescription(
  'A Waybill evaluation: .waybill/evaluations/NAME.toml.',
  createTableSchema({
    description: createOptionalField('What the evaluation is for.', textSchema),
    agents: createDefaultedField('The agents or runners to compare.', v.array(singleLineSchema), []),
    models: createDefaultedField('The models to compare, each with every agent.', v.array(singleLineSchema), []),
    mode: createOptionalField(
      'What a case may do without asking: by default the agent\'s mode, else "read". One above "ask" needs `waybill trust`.',
      v.picklist(MODES),
    ),
    repeat: createDefaultedField(
      'How many times each case that calls a model is tried.',
      createIntegerRangeSchema(1, LIMITS.evaluationRepeats),
      1,
    ),
    cases: addDescription(
      'Its cases.',
      v.pipe(v.array(evaluationCaseSchema), v.minLength(1, 'must contain at least one case')),
    ),
  }),
);
