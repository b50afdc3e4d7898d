import { parseFrontMatter, stripFrontMatter } from '../front-matter.ts';

const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d)(?!\d|[.,]\d)|([A-Za-z_]\w*))/g;
const ZERO_PLACEHOLDER = /(?<!\\)\$0(?!\d|[.,]\d)/;

/**
 * Substitutes `rawArguments`, and `words`, its individual arguments, into the command file `text`. If the text has no
 * placeholder for them, they are appended.
 */
export async function expandCommandTemplate(text: string, rawArguments: string, words: string[]): Promise<string> {
  const template = stripFrontMatter(text);
  const declared = (await parseFrontMatter(text, ['arguments']))?.get('arguments') ?? [];
  const names: unknown[] = typeof declared === 'string' ? declared.split(/[\s,]+/) : [declared].flat();
  // Claude Code counts `$N` from 0 in current releases, and counted it from 1 in those that most files were written for.
  const firstNumber = ZERO_PLACEHOLDER.test(template) ? 0 : 1;
  let hasPlaceholder = false;
  const prompt = template.replaceAll(
    PLACEHOLDER,
    (match, escape: string, index?: string, digit?: string, name?: string) => {
      if (name !== undefined && name !== 'ARGUMENTS' && !names.includes(name)) return match;
      if (escape) return match.slice(1);
      // Without an argument for it, `$1` is more likely part of a shell snippet.
      const word =
        digit === undefined ? (words[Number(index ?? names.indexOf(name))] ?? '') : words[Number(digit) - firstNumber];
      if (word === undefined) return match;
      hasPlaceholder = true;
      return name === 'ARGUMENTS' ? rawArguments : word;
    },
  );
  return hasPlaceholder || rawArguments === '' ? prompt : `${prompt}\n\nARGUMENTS: ${rawArguments}`;
}
