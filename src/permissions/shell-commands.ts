import {
  type Command,
  type ParsedScript,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
  type WordPart,
} from 'unbash';

/** The words of one simple command. A word whose value the shell computes at run time is null. */
export type CommandWords = (string | null)[];

/** Control characters, and the line continuation, which parsers and Bash can join to a token differently. */
// oxlint-disable-next-line no-control-regex
const AMBIGUOUS_TEXT_PATTERN = /[\0-\x08\x0b-\x1f\x7f]|\\\n/;

/** Builtins that evaluate their arguments as code or as array subscripts, or that change what a later name runs. */
const EVALUATING_BUILTINS = new Set(
  `. [ alias bind builtin command compgen complete declare enable eval exec export fc getopts hash let local mapfile
   printf read readarray readonly set shopt source test trap typeset unset wait`.split(/\s+/),
);

class UnsupportedSyntaxError extends Error {}

/**
 * Returns every simple command that Bash would run for `source`, including those in substitutions. Returns null if
 * `source` is malformed or can do anything else: assign a variable, redirect to a file, define a function, loop, or
 * evaluate arithmetic. Syntax is accepted from an allow list, so an unknown form is never matched.
 */
export function parseShellCommands(source: string): CommandWords[] | null {
  if (AMBIGUOUS_TEXT_PATTERN.test(source)) return null;
  const commands: CommandWords[] = [];
  try {
    collectCommands(parse(source), commands);
  } catch (error) {
    if (error instanceof UnsupportedSyntaxError) return null;
    throw error;
  }
  return commands.length > 0 ? commands : null;
}

function assertSupported(condition: unknown): asserts condition {
  if (!condition) throw new UnsupportedSyntaxError();
}

function collectCommands(node: SyntaxNode | undefined, commands: CommandWords[]): void {
  switch (node?.type) {
    case 'Script':
    case 'CompoundList':
    case 'AndOr':
    case 'Pipeline':
      assertSupported(!(node as ParsedScript).errors?.length);
      assertSupported(node.type !== 'Pipeline' || node.prefixes.length === 0);
      for (const child of node.commands) collectCommands(child, commands);
      return;
    case 'Statement':
      return collectCommands(node.command, commands);
    case 'Subshell':
      return collectCommands(node.body, commands);
    case 'Command':
      return void commands.push(readWords(node, commands));
    default:
      throw new UnsupportedSyntaxError();
  }
}

function readWords(command: Command, commands: CommandWords[]): CommandWords {
  assertSupported(command.name && command.prefix.length === 0 && command.redirects.every(isHarmlessRedirection));
  const words = [command.name, ...command.args].map((word) => {
    assertSupported(word.type === 'Word');
    return readWord(word, commands);
  });
  assertSupported(words[0] && !EVALUATING_BUILTINS.has(words[0]));
  return words;
}

/** Accepts only the duplication of standard output or error, and their redirection to /dev/null. */
function isHarmlessRedirection(redirection: Redirection): boolean {
  if (redirection.type !== 'Redirect' || redirection.descriptor?.type === 'FileDescriptorVariable') return false;
  const target = redirection.target?.text;
  if (redirection.operator === '>&') return target === '1' || target === '2';
  return ['>', '>>', '&>'].includes(redirection.operator) && target === '/dev/null';
}

function readWord(word: Word, commands: CommandWords[]): string | null {
  if (!word.parts) return isPlainText(word.text) ? word.value : null;
  return word.parts.map((part) => readPart(part, commands)).every(Boolean) ? word.value : null;
}

/** Collects the commands in `part`, and returns whether its value is constant. */
function readPart(part: WordPart, commands: CommandWords[], isQuoted = false): boolean {
  switch (part.type) {
    case 'Literal':
      return isPlainText(part.text) || isQuoted;
    case 'SingleQuoted':
      return true;
    case 'DoubleQuoted':
      return part.parts.map((child) => readPart(child, commands, true)).every(Boolean);
    case 'Glob':
      assertSupported(/^[\w*?[\]!^.-]+$/.test(part.text));
      return false;
    case 'BraceExpansion':
      assertSupported(/^\{[\w./,*-]*\}$/.test(part.text) && !part.text.includes('..'));
      return false;
    case 'SimpleExpansion':
    case 'ParameterExpansion':
      assertSupported(/^\$(?:\w+|\?|\{\w+\})$/.test(part.text));
      return false;
    case 'CommandExpansion':
      // Backquotes are parsed twice, and Bash versions disagree about comments inside a substitution.
      assertSupported(/^\$\((?!\()[^#]*$/.test(part.text));
      collectCommands(part.script, commands);
      return false;
    default:
      throw new UnsupportedSyntaxError();
  }
}

/** Whether unquoted `text` is free of expansions. Throws if it holds a substitution that the parser did not report. */
function isPlainText(text: string): boolean {
  const unescaped = text.replace(/\\./gs, '');
  assertSupported(!/`|\$[({[]/.test(unescaped));
  return !/[*?[{~$]/.test(unescaped);
}
