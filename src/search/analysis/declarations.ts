// Finds a file's declarations and their line ranges from line patterns and indentation.
import { type DeclarationKind, matchDeclaration } from './declaration-patterns.ts';
import { getFileFormat } from './file-role.ts';

export interface Declaration {
  /** Qualified by the enclosing type, as in `Server.start`. */
  name: string;
  kind: DeclarationKind;
  /** The 1-based line that holds the name. */
  line: number;
  /** The first line of the preceding comments and decorators. */
  startLine: number;
  endLine: number;
}

/** Patterns are applied to this prefix of a line, which bounds their backtracking. */
const MAX_LINE_LENGTH = 200;
const BARE_SIGNATURE_FILE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|[ch](?:c|h|pp|xx|\+\+)?|inl|ipp|cu|mm?|java|cs|dart|groovy|d|(?:ba|z)?sh|bats)$/i;
const MARKUP_FILE = /\.(?:html?|css|scss|less)$/i;
const COMMENT_OR_DECORATOR =
  /^(?:\/[/*]|\*(?:[ /]|$)|#(?! *define)|--|;;|@\w[\w.]*(?:\(.*| ["@~].*)?$|\[\w.*\]$|template ?<.*>$)/;
/** Continues a declaration at its own indentation: an opening brace, the end of its parameters, or a label. */
const CONTINUATION = /^(?:[{)]|where\b|\w+:$|> ?[({])/;
const BLOCK_END = /^(?:[}\]]|end\b)/;
const MARKDOWN_HEADING = /^#{1,4} +(\S.*)/;
const HEADING_UNDERLINE = /^([=~^-])\1{3,}\s*$/;

export function findDeclarations(path: string, lines: string[]): Declaration[] {
  const format = getFileFormat(path);
  if (format === 'data' || MARKUP_FILE.test(path)) return [];
  return format === 'prose' ? findSections(lines) : findCodeDeclarations(lines, BARE_SIGNATURE_FILE.test(path));
}

function findCodeDeclarations(lines: string[], hasBareSignatures: boolean): Declaration[] {
  const declarations: Declaration[] = [];
  const scopes: { declaration: Declaration; indent: number }[] = [];
  let commentStartLine = 0;
  let lastCodeLine = 0;
  let blockTerminator: string | null = null;

  for (let line = 1; line <= lines.length; line++) {
    const rawText = lines[line - 1]!;
    const text = rawText.trim().slice(0, MAX_LINE_LENGTH);
    if (blockTerminator !== null) {
      if (rawText.includes(blockTerminator)) blockTerminator = null;
      if (commentStartLine === 0) lastCodeLine = line;
      continue;
    }
    blockTerminator = findBlockTerminator(text);
    if (text === '') {
      commentStartLine = 0;
      continue;
    }
    if (COMMENT_OR_DECORATOR.test(text)) {
      commentStartLine ||= line;
      continue;
    }

    const indent = rawText.length - rawText.trimStart().length;
    if (!CONTINUATION.test(text)) {
      while (scopes.length > 0 && scopes.at(-1)!.indent >= indent) {
        const scope = scopes.pop()!;
        scope.declaration.endLine = scope.indent === indent && BLOCK_END.test(text) ? line : lastCodeLine;
      }
      const parent = scopes.at(-1)?.declaration;
      const match = matchDeclaration(text, { parentKind: parent?.kind, isIndented: indent > 0, hasBareSignatures });
      if (match) {
        const name = parent?.kind === 'type' ? `${getLastSegment(parent.name)}.${match.name}` : match.name;
        const previous = declarations.at(-1);
        // Overloads, clauses, and a signature with its definition are one declaration.
        const isRepeated = previous?.name === name && previous.kind === 'function';
        const declaration = isRepeated
          ? previous
          : { name, kind: match.kind, line, startLine: commentStartLine || line, endLine: line };
        if (!isRepeated) declarations.push(declaration);
        scopes.push({ declaration, indent });
      }
    }
    commentStartLine = 0;
    lastCodeLine = line;
  }
  for (const { declaration } of scopes) declaration.endLine = lastCodeLine;
  return declarations;
}

/** Returns the delimiter that ends the block comment or multi-line string which `text` leaves open, or null. */
function findBlockTerminator(text: string): string | null {
  if (/^\/\*(?:[*!\s]|$)/.test(text)) return text.includes('*/') ? null : '*/';
  if (text.startsWith('{-')) return text.includes('-}') ? null : '-}';
  if (!text.includes('"""') && !text.includes("'''")) return null;
  const delimiters = text.match(/(?<!['"`])"""|(?<!["`])'''(?!")/g) ?? [];
  return delimiters.length % 2 === 1 && !/^(?:#|\/\/)/.test(text) ? delimiters[0]! : null;
}

function findSections(lines: string[]): Declaration[] {
  const sections: Declaration[] = [];
  let isInCodeFence = false;
  for (const [index, text] of lines.entries()) {
    if (text.startsWith('```')) isInCodeFence = !isInCodeFence;
    if (isInCodeFence || text.length > MAX_LINE_LENGTH) continue;
    const isUnderlined = /\w/.test(text) && HEADING_UNDERLINE.test(lines[index + 1] ?? '');
    const name = isUnderlined ? text : MARKDOWN_HEADING.exec(text)?.[1];
    if (name === undefined) continue;
    if (sections.length > 0) sections.at(-1)!.endLine = index;
    sections.push({ name: name.trim(), kind: 'section', line: index + 1, startLine: index + 1, endLine: lines.length });
  }
  return sections;
}

export function getLastSegment(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}
