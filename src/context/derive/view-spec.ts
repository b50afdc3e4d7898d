// A requested view, resolved for one text. A view spec contains none of the text, so it can be cached, and applying it
// needs no parser.
import type { LineRange, Omission, View } from '../../contracts/waybill.ts';
import { applyCuts, type Cuts } from '../views/cuts.ts';
import { renderNotebookCells } from '../views/notebook.ts';
import { extractRanges } from '../views/ranges.ts';

export type ViewSpec =
  | { view: 'full'; lineCount: number }
  | { view: 'extracted'; lineCount: number }
  | { view: 'range'; ranges: LineRange[] }
  | { view: 'skeleton' | 'outline'; cuts: Cuts; keep: LineRange[] }
  | { view: 'cells' };

export interface RenderedView {
  view: View;
  body: Uint8Array;
  lines: LineRange[];
}

/** A range or symbol that does not exist in the file. `suffix` is the part of its selector after the path. */
export interface MissingPart {
  suffix: string;
  omission: Omission;
}

export function applyViewSpec(utf8: Uint8Array, spec: ViewSpec): RenderedView {
  const { view } = spec;
  if (view === 'full' || view === 'extracted')
    return { view, body: utf8, lines: spec.lineCount > 0 ? [[1, spec.lineCount]] : [] };
  if (view === 'cells') return { view, body: renderNotebookCells(utf8)!.body, lines: [] };
  const { body, lines } = view === 'range' ? extractRanges(utf8, spec.ranges) : applyCuts(utf8, spec.cuts, spec.keep);
  // Copies a range so that a few lines do not retain the buffer of a large file.
  return { view, body: view === 'range' ? Buffer.from(body) : body, lines };
}
