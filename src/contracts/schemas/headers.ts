import * as v from 'valibot';
import { createRecordSchema, createTextSchema } from './fields.ts';

/** HTTP headers. A value may refer to environment variables as `${NAME}`. */
export const headersSchema = createRecordSchema(
  createTextSchema([/^[ -~]+$/, 'must be printable ASCII text on one line']),
  v.pipe(v.string(), v.regex(/^[\w.-]+$/, 'must be a header name of letters, digits and dashes')),
);
