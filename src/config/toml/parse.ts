// This module loads the TOML parser and the validator, so import it only when there is a file to parse.
import { parse, TomlError } from 'smol-toml';
import { safeParse, type GenericSchema, type InferOutput } from 'valibot';
import { createConfigError, type ForbiddenKeyCheck, type SettingsFile } from './settings-file.ts';

/** Throws a usage error that names the file, the line, the key and the cause. */
export async function parseSettings<S extends GenericSchema>(
  source: SettingsFile,
  schema: S,
  checkForbiddenKey?: ForbiddenKeyCheck,
): Promise<InferOutput<S>> {
  const data = parseToml(source);
  const result = safeParse(schema, data);
  if (result.success) return result.output;
  const { createValidationError } = await import('./validation-error.ts');
  throw createValidationError(source, schema, result.issues, checkForbiddenKey);
}

function parseToml(source: SettingsFile): Record<string, unknown> {
  try {
    // A multiline prompt or command must not depend on the line endings that git checked out.
    return parse(source.text.replaceAll('\r\n', '\n'), { unsafeKeyBehaviour: 'throw' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser's own message quotes the lines around the error, and one of them may contain an API key.
    const cause = error.message.split('\n')[0]!.replace('Invalid TOML document: ', '');
    const line = source.text.split('\n')[error.line - 1] ?? '';
    const key = /^\s*([\w.-]+)\s*=/.exec(line)?.[1];
    const message = `${source.path}:${error.line}: ${key ? `${key} is ` : ''}not valid TOML: ${cause}.`;
    throw createConfigError(message, suggestSyntaxFix(cause, line) ?? `Correct it at column ${error.column}.`);
  }
}

function suggestSyntaxFix(cause: string, line: string): string | undefined {
  if (/escape|unicode/i.test(cause) || /\\"\s*[,\]]?\s*$/.test(line)) {
    return "Between double quotes a backslash starts an escape. Write / for \\, or use single quotes: 'src\\api.ts'.";
  }
  if (/\r(?!$)/.test(line)) return 'Its lines end in CR alone. Save it with LF or CRLF line endings.';
  if (line.startsWith('```')) return 'Remove the lines of backticks, which belong to Markdown.';
  if (/[“”‘’]/.test(line)) return 'Replace the curly quotes with straight ones.';
  if (/[^\S \t\r\uFEFF]/.test(line))
    return 'The line contains non-ASCII whitespace, such as a no-break space. Replace it with a plain space.';
  if (cause.includes('redefine')) return 'Define each key and each table only once.';
  if (/^\s*[\w-]+\s*:/.test(line)) return 'Write it as key = "value".';
  if (/=\s*(?:True|False|TRUE|FALSE|yes|no)\b/.test(line)) return 'Write true or false, in lower case.';
  if (/=\s*\d[\d_]*[,. ]\d{3}\b/.test(line)) return 'Write the number without separators, or as 128_000.';
  if (/=\s*\[?\s*(?!true\b|false\b)[A-Za-z./*]/.test(line)) return 'Put text between quotes.';
  return undefined;
}
