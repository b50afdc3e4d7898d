import { createUsageError } from '../../contracts/errors.ts';

/**
 * A quoted string, or a sequence of characters in which a backslash can escape a space, as in the path of a
 * drag-and-dropped file.
 */
const TOKEN_PATTERN = /@?"([^"]*)"(?=\s|$)|@?'([^']*)'(?=\s|$)|((?:\\ |\S)+)/g;

/** Splits `text` into words. A backslash escapes only a space, so Windows paths can be typed as they are. */
export function splitWords(text: string): { text: string; isFlag: boolean }[] {
  return [...text.matchAll(TOKEN_PATTERN)].map(([, double, single, unquoted]) => ({
    text: double ?? single ?? unquoted?.replaceAll('\\ ', ' ') ?? '',
    isFlag: unquoted?.startsWith('--') ?? false,
  }));
}

/** Splits a command's arguments into its words and flags. */
export function parseSlashArguments(
  rest: string,
  knownFlags: readonly string[],
): { words: string[]; flags: Map<string, string> } {
  const tokens = splitWords(rest);
  const words: string[] = [];
  const flags = new Map<string, string>();
  for (let index = 0; index < tokens.length; index++) {
    const { text, isFlag } = tokens[index] ?? { text: '', isFlag: false };
    if (!isFlag) {
      words.push(text);
      continue;
    }
    const [name = '', inlineValue] = text.slice(2).split('=', 2);
    const value = knownFlags.includes(`${name}=`)
      ? (inlineValue ?? tokens[++index]?.text)
      : knownFlags.includes(name)
        ? ''
        : null;
    if (value === null) throw createUsageError('bad_option', `This command has no option ${text}.`, 'See: /help');
    if (value === undefined) throw createUsageError('bad_option', `${text} needs a value.`);
    flags.set(name, value);
  }
  return { words, flags };
}
