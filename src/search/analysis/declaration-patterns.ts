// Recognizes a declaration from one line, in any language. The index needs only names and approximate ranges, so it
// does not load a parser.

export type DeclarationKind = 'type' | 'function' | 'variable' | 'section';

export interface DeclarationMatch {
  /** May be qualified, as in `Server.start`. */
  name: string;
  kind: DeclarationKind;
}

const MODIFIERS =
  '(?:(?:export|default|declare|pub(?:\\([\\w: ]+\\))?|public|private(?:\\[\\w+\\])?|protected|internal|fileprivate|open|static|final|abstract|sealed|partial|readonly|async|unsafe|extern|inline|override|virtual|suspend|operator|infix|actual|expect|data|value|case|implicit|lazy|local|const|mutating|typedef|annotation|enum|ref|@\\w+) +){0,6}';
const NAME = '[\\p{L}_$][\\p{L}\\d_$]*';
const QUALIFIED_NAME = `${NAME}(?:(?:\\.|::?)~?${NAME})*`;
const TYPE_ARGUMENTS = '(?:<(?:[^<>]|<[^<>]*>)*>)?';

const createPattern = (source: string): RegExp => new RegExp(`^${source}`, 'u');

const GO_METHOD = /^func \((?:\w+ )?\*?(\w+)[^)]*\) (\w+)/;
const RUST_IMPL = createPattern(`(?:unsafe )?impl\\b${TYPE_ARGUMENTS} (?:.* for )?&?(?:\\w+::)*(${NAME})`);
const FUNCTION = createPattern(
  `${MODIFIERS}(?:function\\*?|def|defp|defmacrop?|defguard|cp?def|fn|func|fun|sub|proc|macro_rules!|class func|\\(defn-?|\\(defun) +${TYPE_ARGUMENTS} ?&?(?:self\\.|${NAME}<[^(]*>\\??\\.)?(${QUALIFIED_NAME})`,
);
const TYPE = createPattern(
  `(?:template ?<.*> )?${MODIFIERS}(?:class|struct|interface|trait|enum|union|object|protocol|extension|actor|record|module|mixin|contract|message|service|defmodule|defprotocol|type|typealias|newtype|data) +(?:[A-Z]+_[A-Z_]+ +(?=\\w))?(?!(?:in|is|as|of|if)\\b)(${QUALIFIED_NAME})(?![\\p{L}\\d_$])`,
);
/** A use of a C type, as in `struct node *next`. */
const TYPE_REFERENCE = /^(?:(?:static|const|inline|extern) +)*(?:struct|enum|union) +\w+(?: *[*&]| +\w+ *[;,=[(])/;
const ASSIGNED_FUNCTION = createPattern(
  `${MODIFIERS}(?:(?:let|var|val) +)?(${QUALIFIED_NAME})(?:: [^=]+)? *[=:] *(?:async +)?(?:function\\b|${TYPE_ARGUMENTS}\\([^()]*\\)(?:: [^=]+)? *=>|\\w+ =>)`,
);
const ASSIGNED_TYPE = /^(?:pub )?const (\w+) = (?:extern |packed )?(?:struct|enum|union|opaque)\b/;
const VARIABLE = createPattern(
  `(?:${MODIFIERS}(?:const|let|var|val|static) +|# *define +)(?!let |var )(${NAME})(?=[:(]| +[^\\p{L}_]|$)`,
);
const ASSIGNMENT = createPattern(`(${NAME})(?:: [^=]+)? *=(?![=>])`);
const IMPORT_ASSIGNMENT = /= *(?:require|@import)\b/;
const TYPE_SIGNATURE = /^([a-z_][\w']*) +::/;
/** `Type name(`, `name(` or `Type Class::name(`, as in C, Java, C#, shell functions and JavaScript methods. */
const SIGNATURE = createPattern(`((?:[\\w:<>,.?\\[\\]*&@]+ +){0,8})[*&#]*(${QUALIFIED_NAME})${TYPE_ARGUMENTS} ?\\(`);
const STATEMENT =
  /^(?:if|else|elif|for|foreach|while|do|switch|case|catch|try|return|throw|raise|new|await|yield|with|assert|import|from|using|use|print|sizeof|defined|super|when|match|not|and|or|in|func|function|var|const|type|extends|async \()\b(?! +\w+ *\(.*\{$)/;

export interface LineContext {
  /** The kind of the innermost enclosing declaration. */
  parentKind: DeclarationKind | undefined;
  isIndented: boolean;
  /** Whether the language declares functions without a keyword. */
  hasBareSignatures: boolean;
}

/** `line` has no leading or trailing whitespace. */
export function matchDeclaration(line: string, context: LineContext): DeclarationMatch | null {
  const goMethod = GO_METHOD.exec(line);
  if (goMethod) return { name: `${goMethod[1]}.${goMethod[2]}`, kind: 'function' };
  const keywordMatch =
    matchPattern(FUNCTION, line, 'function') ?? (TYPE_REFERENCE.test(line) ? null : matchPattern(TYPE, line, 'type'));
  if (keywordMatch) return keywordMatch;
  if (context.parentKind === 'function') {
    return line.includes('function') ? matchPattern(ASSIGNED_FUNCTION, line, 'function') : null;
  }
  return (
    matchPattern(RUST_IMPL, line, 'type') ??
    matchPattern(ASSIGNED_TYPE, line, 'type') ??
    matchPattern(ASSIGNED_FUNCTION, line, 'function') ??
    matchPattern(TYPE_SIGNATURE, line, 'function') ??
    matchVariable(line, context) ??
    (context.hasBareSignatures ? matchSignature(line) : null)
  );
}

function matchVariable(line: string, { parentKind, isIndented }: LineContext): DeclarationMatch | null {
  if ((isIndented && parentKind !== 'type') || IMPORT_ASSIGNMENT.test(line)) return null;
  return matchPattern(VARIABLE, line, 'variable') ?? matchPattern(ASSIGNMENT, line, 'variable');
}

function matchSignature(line: string): DeclarationMatch | null {
  if (line.endsWith(';') || STATEMENT.test(line)) return null;
  const [, returnType, name] = SIGNATURE.exec(line) ?? [];
  if (name === undefined || name.includes('.') || STATEMENT.test(name)) return null;
  // Without a return type, a line with a string or a callback is a call, such as `describe('x', () => {`.
  if (!returnType && /\(\s*['"`]|=>|\bfunction\b/.test(line)) return null;
  return { name: normalizeSeparators(name), kind: 'function' };
}

function matchPattern(pattern: RegExp, line: string, kind: DeclarationKind): DeclarationMatch | null {
  const name = pattern.exec(line)?.[1];
  return name === undefined ? null : { name: normalizeSeparators(name), kind };
}

function normalizeSeparators(name: string): string {
  return name.replace(/::?|\.prototype\./g, '.');
}
