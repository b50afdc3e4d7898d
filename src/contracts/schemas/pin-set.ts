import * as v from 'valibot';
import { TIERS } from '../selection.ts';
import {
  addDescription,
  createDefaultedField,
  createOptionalField,
  createTableSchema,
  projectPathSchema,
  textSchema,
} from './fields.ts';

const pinTableSchema = createTableSchema({
  path: addDescription(
    "A file, directory, glob, path:10-40 or path#Symbol, relative to the project's root.",
    projectPathSchema,
  ),
  view: createDefaultedField('The view in which it is sent.', v.picklist(TIERS), 'full'),
  drop: createDefaultedField('Whether it is excluded from the entries before it.', v.boolean(), false),
});

const pinSchema = v.pipe(
  v.union([projectPathSchema, pinTableSchema]),
  v.transform((pin) => (typeof pin === 'string' ? { path: pin, view: 'full' as const, drop: false } : pin)),
);

export const pinSetSchema = addDescription(
  'A Waybill pin set: .waybill/sets/NAME.toml.',
  createTableSchema({
    description: createOptionalField('What the set is for.', textSchema),
    pins: createDefaultedField('The selectors to pin, in order.', v.array(pinSchema), []),
    notes: createDefaultedField('The notes to pin.', v.array(textSchema), []),
  }),
);

export type PinSet = v.InferOutput<typeof pinSetSchema>;
