// The parser-independent interface to a file's syntax. Offsets are UTF-16 code units, as in both parsers.
import type { HiddenSpan } from './cuts.ts';

export type CutView = 'skeleton' | 'outline';

export interface Declaration {
  /** The qualified name: `Class.method`. */
  name: string;
  kind: string;
  /** Includes the doc comment or first decorator. */
  start: number;
  end: number;
}

export interface HideableSpans {
  bodies: HiddenSpan[];
  /** Empty for a skeleton. May include comments inside bodies. */
  comments: HiddenSpan[];
  /** Set if part of the text did not parse. It is the result if nothing can be cut from the other parts. */
  syntaxError?: { unsupported: string };
}

export interface SyntaxAnalyzer {
  findHideableSpans(text: string, view: CutView): Promise<HideableSpans | { unsupported: string }>;
  /** Returns null if `text` cannot be parsed well enough to list them. */
  listDeclarations(text: string): Promise<Declaration[] | null>;
}
