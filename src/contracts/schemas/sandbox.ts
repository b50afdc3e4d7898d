import * as v from 'valibot';
import { ACCESS_LEVELS } from '../commands.ts';
import {
  addDescription,
  createDefaultedField,
  createOptionalField,
  createTableSchema,
  shellCommandSchema,
  singleLineSchema,
} from './fields.ts';

const domainSchema = v.pipe(
  v.string(),
  v.regex(
    /^(?:\*\.[\w-]+(?:\.[\w-]+)+|[\w-]+(?:\.[\w-]+)*)(?::(?:[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?$/,
    'must be a host name such as "example.com", "*.example.com" or "localhost:5432"',
  ),
);

const allowListEntries = {
  allow_read: createDefaultedField('Additional paths that sandboxed commands may read.', v.array(singleLineSchema), []),
  allow_write: createDefaultedField(
    'Additional paths that commands with write access may change.',
    v.array(singleLineSchema),
    [],
  ),
  allow_domains: createDefaultedField('Hosts that commands with write access may reach.', v.array(domainSchema), []),
};

export const userSandboxSchema = createTableSchema({
  enabled: createDefaultedField("Whether the agent's commands run in the sandbox.", v.boolean(), true),
  ...allowListEntries,
});

export const projectSandboxSchema = createTableSchema({
  enabled: createOptionalField("False turns the sandbox off for this project's commands.", v.boolean()),
  ...allowListEntries,
});

export const allowedCommandSchema = v.union([
  shellCommandSchema,
  createTableSchema({
    command: addDescription('An exact command, or a pattern that ends in " *".', shellCommandSchema),
    access: addDescription('The highest access level at which it runs without asking.', v.picklist(ACCESS_LEVELS)),
  }),
]);
