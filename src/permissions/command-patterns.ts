import { basename } from 'node:path';
import { type CommandWords, parseShellCommands } from './shell-commands.ts';

const WILDCARD_SUFFIX = ' *';
const MAX_SUGGESTED_PATTERNS = 4;
const PLAIN_WORD_PATTERN = /^[\w./:@+-]{1,60}$/;

/** Programs that run their arguments or are destructive with any argument, so no prefix of them is suggested. */
const UNSAFE_PROGRAM_PATTERN =
  /^(?:sudo|doas|su|env|xargs|find|time|timeout|nice|nohup|setsid|watch|ssh|g?awk|sed|rm|dd|chmod|chown)$/;
/** Programs whose first argument decides what they do: a subcommand, a script or a package. */
const DISPATCHING_PROGRAM_PATTERN =
  /^(?:git|gh|npm|npx|pnpm|yarn|bunx?|deno|node|tsx|cargo|go|uvx?|pip3?|poetry|bundle|python[\d.]*|ruby|perl|php|(?:ba|da|z)?sh|docker|kubectl|dotnet)$/;
/** First arguments that leave the choice of program to the next argument. */
const RUNNER_ARGUMENTS = new Set(['run', 'exec', 'x', 'dlx', 'tool', 'compose', '-m']);

export function isCommandPattern(text: string): boolean {
  return text.endsWith(WILDCARD_SUFFIX);
}

/**
 * Whether every command that `source` runs matches one of `patterns`. A pattern is one simple command. If it ends in
 * ` *`, it also matches that command with any further arguments.
 */
export function matchesCommandPatterns(source: string, patterns: string[]): boolean {
  const matchers = patterns.map(compilePattern);
  return parseShellCommands(source)?.every((words) => matchers.some((matches) => matches(words))) ?? false;
}

function compilePattern(pattern: string): (words: CommandWords) => boolean {
  const hasWildcard = isCommandPattern(pattern);
  const [expected, ...others] =
    parseShellCommands(hasWildcard ? pattern.slice(0, -WILDCARD_SUFFIX.length) : pattern) ?? [];
  if (!expected || others.length > 0 || expected.includes(null)) return () => false;
  return (words) =>
    (hasWildcard || words.length === expected.length) && expected.every((word, index) => word === words[index]);
}

/** Returns patterns that together match `source`, or none if a command in it has no reasonably narrow prefix. */
export function suggestCommandPatterns(source: string): string[] {
  const patterns = new Set(parseShellCommands(source)?.map(suggestPattern));
  return patterns.has(null) || patterns.size > MAX_SUGGESTED_PATTERNS ? [] : [...(patterns as Set<string>)];
}

function suggestPattern(words: CommandWords): string | null {
  const [program, firstArgument] = words;
  const name = basename(program ?? '');
  if (UNSAFE_PROGRAM_PATTERN.test(name)) return null;
  let length = 1;
  if (DISPATCHING_PROGRAM_PATTERN.test(name)) length = RUNNER_ARGUMENTS.has(firstArgument ?? '') ? 3 : 2;
  else if (name === 'cd' || /^[a-z][\w:-]*$/.test(firstArgument ?? '')) length = 2;

  const prefix = words.slice(0, length);
  if (prefix.length < length || !prefix.every((word) => word !== null && PLAIN_WORD_PATTERN.test(word))) return null;
  const lastWord = prefix.at(-1)!;
  if (lastWord.startsWith('-') && lastWord !== '--test') return null;
  return prefix.join(' ') + WILDCARD_SUFFIX;
}
