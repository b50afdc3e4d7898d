import { formatTable } from '../../../app/format/table.ts';
import { parseChoice } from '../../../app/parse-values.ts';
import { writeAtomic } from '../../../util/atomic-write.ts';
import { getDistPath } from '../../../util/installation.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import { FORMAT_NAMES, SETTINGS_FORMATS, formatJsonSchema } from '../../../contracts/schemas/catalog.ts';
import type { Cli } from '../../cli.ts';
import { printContent } from '../../output.ts';
import { resolveOutputPath } from '../../output-file.ts';

/** Prints or writes a JSON Schema, without opening the store or the project. */
export function handleSchema(cli: Cli, rawName: string, { output, force }: { output?: string; force?: boolean }): void {
  if (rawName === 'list') {
    if (output !== undefined)
      throw createUsageError('bad_usage', '--output writes one schema. Name it in place of "list".');
    const schemas = FORMAT_NAMES.map((name) => ({
      name,
      files: SETTINGS_FORMATS[name].files,
      path: getDistPath('schemas', `${name}.json`),
    }));
    return cli.printResult({ schemas }, formatTable(schemas.map(({ name, files, path }) => [name, files, path])));
  }
  const name = parseChoice('schema', rawName, FORMAT_NAMES);
  if (output === undefined) return printContent(formatJsonSchema(name));
  writeAtomic(resolveOutputPath(cli, output, 'schema', force), formatJsonSchema(name));
  cli.printResult({ name, path: cli.resolvePath(output) }, [`Wrote ${output}.`]);
}
