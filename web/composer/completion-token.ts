import {
  isSlashCommandName,
  SLASH_COMMANDS,
  type SlashCommand,
  parseSlashCommandName,
} from '../../src/contracts/ui/slash.ts';

/** The word before the caret that can be completed. `start` is where its replacement begins. */
export type CompletionToken = { start: number; query: string } & (
  | { kind: 'command' }
  | { kind: 'mention' }
  | { kind: 'symbol'; path: string }
  | { kind: 'argument'; takes: NonNullable<SlashCommand['completions']> }
);

const MENTION_PATTERN = /(?<=^|[\s([])@(?:"([^"\n]*)"?|([^\s"#]*))(?:#(\S*))?$/;

export function findCompletionToken(text: string, caret: number): CompletionToken | null {
  const offset = Math.max(0, caret - 1024);
  const before = text.slice(offset, caret);
  if (/^\/[\p{L}\p{N}_.:-]*$/u.test(before) && offset === 0)
    return { kind: 'command', start: 0, query: before.slice(1) };

  const mention = MENTION_PATTERN.exec(before);
  if (mention) {
    const [, quoted, bare, symbol] = mention;
    const [start, path] = [offset + mention.index, quoted ?? bare ?? ''];
    return symbol === undefined
      ? { kind: 'mention', start, query: path }
      : { kind: 'symbol', start, path, query: symbol };
  }
  const name = parseSlashCommandName(text);
  const takes = isSlashCommandName(name) ? (SLASH_COMMANDS[name] as SlashCommand).completions : undefined;
  const word = before.split(/\s/).at(-1) ?? '';
  if (!takes || word.startsWith('-') || word === before) return null;
  return { kind: 'argument', takes, start: caret - word.length, query: word };
}

/** Returns the offset at which the word that contains `caret` ends, including one space after it. */
export function findTokenEnd(text: string, token: CompletionToken, caret: number): number {
  const isInQuotes = text.slice(token.start, caret).split('"').length === 2;
  const after = text.slice(caret, caret + 1024);
  const tail = (isInQuotes && /^[^"\n]*" ?/.exec(after)) || /^\S*?(?: |(?=[.,;:!?)\]]*(?:\s|$)))/.exec(after);
  return caret + (tail?.[0].length ?? 0);
}

/** Quotes `path` if it contains whitespace. */
export function quotePath(path: string): string {
  return /\s/.test(path) ? `"${path}"` : path;
}

/**
 * Returns whether `path` can be written as a mention. A mention ends at a quote or a line break, and is ignored between
 * backticks.
 */
export function canMention(path: string): boolean {
  return !/["`\n]/.test(path);
}
