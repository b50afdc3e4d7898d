// Vue and Svelte components. Each script and style block goes to the parser of its own language; the markup stays.
import type { HiddenSpan } from './cuts.ts';
import type { Declaration, HideableSpans, SyntaxAnalyzer } from './syntax.ts';

interface Block {
  /** A file name with the extension of the block's language. */
  fileName: string;
  start: number;
  end: number;
}

/** The start of a comment, or a whole opening tag. A quoted attribute can contain `>`, as in `generic="T extends A<B>"`. */
const OPENER = /<!--|<(script|style)((?:\s(?:"[^"]*"|'[^']*'|[^"'<>])*)?)>/g;
const LANG_ATTRIBUTE = /\slang\s*=\s*["']?(\w+)/;
const EXTENSION_BY_LANG: Record<string, string> = { typescript: 'ts', javascript: 'js', postcss: 'css' };

export function createComponentSyntax(load: (path: string) => Promise<SyntaxAnalyzer | null>): SyntaxAnalyzer {
  return {
    async findHideableSpans(text, view) {
      const { blocks, comments } = splitComponent(text);
      const spans: HideableSpans = { bodies: [], comments: view === 'outline' ? comments : [] };
      for (const block of blocks) {
        const inner = await (await load(block.fileName))?.findHideableSpans(text.slice(block.start, block.end), view);
        if (!inner || 'unsupported' in inner) continue;
        for (const body of inner.bodies) spans.bodies.push(shiftSpan(body, block.start));
        for (const comment of inner.comments) spans.comments.push(shiftSpan(comment, block.start));
      }
      return spans;
    },
    async listDeclarations(text) {
      const declarations: Declaration[] = [];
      for (const block of splitComponent(text).blocks) {
        const inner = await (await load(block.fileName))?.listDeclarations(text.slice(block.start, block.end));
        for (const declaration of inner ?? []) declarations.push(shiftSpan(declaration, block.start));
      }
      return declarations;
    },
  };
}

function splitComponent(text: string): { blocks: Block[]; comments: HiddenSpan[] } {
  const blocks: Block[] = [];
  const comments: HiddenSpan[] = [];
  const opener = new RegExp(OPENER);
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const [, tag, attributes = ''] = match;
    if (attributes.endsWith('/')) continue;
    const closer = tag ? `</${tag}` : '-->';
    const end = text.indexOf(closer, opener.lastIndex);
    if (end === -1) break;
    if (tag) {
      const lang = LANG_ATTRIBUTE.exec(attributes)?.[1] ?? (tag === 'script' ? 'js' : 'css');
      blocks.push({ fileName: `block.${EXTENSION_BY_LANG[lang] ?? lang}`, start: opener.lastIndex, end });
    } else comments.push({ start: match.index, end: end + closer.length, marker: 'markup' });
    opener.lastIndex = end + closer.length;
  }
  return { blocks, comments };
}

function shiftSpan<T extends { start: number; end: number }>(span: T, offset: number): T {
  return { ...span, start: span.start + offset, end: span.end + offset };
}
