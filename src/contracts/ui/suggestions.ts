import type { LineRange } from '../waybill.ts';

/** A declaration, or a document's section, that matches a query. */
export interface SuggestedSymbol {
  /** Qualified by its enclosing type, as in `Server.start`. */
  name: string;
  kind: 'type' | 'function' | 'variable' | 'section';
  lines: LineRange;
}

export interface FileSuggestion {
  path: string;
  /** The file's share of the relevance of all candidates, from 0 to 1. */
  score: number;
  /** Short phrases, strongest first. */
  reasons: string[];
  /** Best first. */
  symbols: SuggestedSymbol[];
  line_count: number;
}

export interface IndexProgress {
  done: number;
  total: number;
}

/** The map of a thread, which is created for its first message and then stays unchanged. */
export interface WorkspaceMap {
  text: string;
  /** The files that `text` names. */
  paths: string[];
}
