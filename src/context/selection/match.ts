import type { Selector, Tier } from '../../contracts/selection.ts';
import type { LineRange, SelectionReason } from '../../contracts/waybill.ts';
import type { LocatedFile } from './locator.ts';

/**
 * The requested parts of a file: the whole file in the view `whole`, and `ranges` and `symbols` regardless of that
 * view.
 */
export interface ViewRequest {
  whole: Tier | null;
  ranges: LineRange[];
  symbols: string[];
}

/** One reason to send one file. A file may have several. */
export interface SelectorMatch {
  /** The path as selected, which may be a symlink to `file.path`. */
  name: string;
  file: LocatedFile;
  /** The formatted selector that produced this match. */
  label: string;
  reason: SelectionReason;
  viewRequest: ViewRequest;
  /** Absent for a rule, a skill or an upload. */
  selector?: Selector;
  /** Set if the user or a default has excluded this match. */
  withdrawn?: 'dropped' | 'not_aggregated' | 'generated';
}
