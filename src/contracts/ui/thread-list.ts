import type { Thread } from '../records.ts';

export interface Excerpt {
  /** One line of text around the first match. */
  excerpt: string;
  /** The start and end of each match in `excerpt`, in UTF-16 code units. */
  highlights: [number, number][];
}

/** The newest message of a thread that matches a search. */
export interface MessageMatch extends Excerpt {
  seq: number;
  role: 'user' | 'assistant' | 'summary';
}

export interface ThreadTotals {
  /** The sum of the known costs of its runs. Null if none is known. */
  cost_usd: number | null;
  fork_count: number;
}

export interface ThreadListItem extends Thread, ThreadTotals {
  /** Null without a search, or if only the title matches. */
  match: MessageMatch | null;
}

export interface PruneResult {
  /** The IDs of the deleted threads, or in a dry run, of those that would be deleted. */
  deleted: string[];
  kept: { id: string; reason: string }[];
  warnings: string[];
}
