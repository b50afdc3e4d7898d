import { type Comment, type ParserOptions, parseSync, type Program } from 'oxc-parser';
import type { HiddenSpan } from '../cuts.ts';
import { getExtension } from '../languages.ts';
import { createSyntaxErrorResult, TOO_COMPLEX } from '../parse-errors.ts';
import type { SyntaxAnalyzer } from '../syntax.ts';
import { findScriptBodies } from './bodies.ts';
import { collectScriptDeclarations } from './declarations.ts';
import { isSafeToParse } from './nesting-check.ts';

/** Raw transfer is several times faster, but reserves gigabytes of address space, which some systems refuse. */
let rawTransfer = true;

export function createScriptSyntax(path: string): SyntaxAnalyzer {
  return {
    async findHideableSpans(text, view) {
      const parsed = parseScript(path, text);
      if ('unsupported' in parsed) {
        if (parsed === TOO_COMPLEX) return parsed;
        const recovered = await (await loadFallbackSyntax()).findHideableSpans(text, view);
        return 'unsupported' in recovered ? parsed : { ...recovered, syntaxError: parsed };
      }
      const comments = view === 'outline' ? parsed.comments : [];
      return {
        bodies: findScriptBodies(parsed.program),
        comments: comments.map(({ start, end }): HiddenSpan => ({ start, end, marker: 'slashes' })),
      };
    },
    async listDeclarations(text) {
      const parsed = parseScript(path, text);
      if (!('unsupported' in parsed)) return collectScriptDeclarations(text, parsed.program, parsed.comments);
      return parsed === TOO_COMPLEX ? null : (await loadFallbackSyntax()).listDeclarations(text);
    },
  };
}

async function loadFallbackSyntax(): Promise<SyntaxAnalyzer> {
  const [{ createGrammarSyntax }, { grammar }] = await Promise.all([
    import('../grammars/syntax.ts'),
    import('../grammars/languages/tsx.ts'),
  ]);
  return createGrammarSyntax(grammar);
}

function parseScript(path: string, text: string): { program: Program; comments: Comment[] } | { unsupported: string } {
  const extension = getExtension(path);
  // The parser infers the dialect from the file name. JSX is common in plain `.js`, and enabling it does not affect
  // valid JavaScript.
  const name = /\.d\.[cm]?ts$/.test(path) ? `source.d.${extension}` : `source.${extension}`;
  const lang = extension.includes('js') ? 'jsx' : undefined;
  if (!isSafeToParse(name, text, lang)) return TOO_COMPLEX;
  try {
    const { program, comments, errors } = parseSync(name, text, { lang, rawTransfer } as ParserOptions);
    const error = errors[0];
    return error ? createSyntaxErrorResult(text, error.labels[0]?.start ?? 0) : { program, comments };
  } catch (error) {
    if (error instanceof RangeError && error.message.includes('call stack')) return TOO_COMPLEX;
    if (!rawTransfer) throw error;
    rawTransfer = false;
    return parseScript(path, text);
  }
}
