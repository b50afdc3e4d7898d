import { decodeUtf8 } from '../../util/utf8.ts';

interface Cell {
  cell_type: string;
  source: string | string[];
  outputs?: unknown;
}

/**
 * Renders a Jupyter notebook's cell sources, each under a `# %%` line. Returns null if the text is not a notebook or
 * has no cells.
 */
export function renderNotebookCells(utf8: Uint8Array): { body: Uint8Array; removedOutputs: number } | null {
  const cells = parseCells(decodeUtf8(utf8));
  if (!cells) return null;
  let removedOutputs = 0;
  const parts = cells.map((cell, index) => {
    const outputCount = Array.isArray(cell.outputs) ? cell.outputs.length : 0;
    removedOutputs += outputCount;
    const note = outputCount > 0 ? `, outputs removed: ${outputCount}` : '';
    const source = [cell.source].flat().join('');
    const trailingNewline = source === '' || source.endsWith('\n') ? '' : '\n';
    return `# %% [${cell.cell_type}] cell ${index + 1}${note}\n${source}${trailingNewline}`;
  });
  return { body: Buffer.from(parts.join('\n')), removedOutputs };
}

function parseCells(text: string): Cell[] | null {
  let cells: unknown;
  try {
    cells = (JSON.parse(text) as { cells?: unknown } | null)?.cells;
  } catch {
    return null;
  }
  return Array.isArray(cells) && cells.length > 0 && cells.every(isCell) ? cells : null;
}

function isCell(value: unknown): value is Cell {
  const cell = value as Partial<Cell> | null;
  return typeof cell?.cell_type === 'string' && [cell.source].flat().every((line) => typeof line === 'string');
}
