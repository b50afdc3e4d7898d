import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from './library.ts';

/** Renders one finished part of the conversation. The rows are escaped, and no wider than `width`. */
export type Block = (width: number, isExpanded: boolean) => readonly string[];

/** The renderer compares every row in each frame, so the oldest blocks are dropped beyond this many rows. */
const MAX_ROWS = 20_000;

/** The finished blocks. They are only appended, so rows that have scrolled out of view are never redrawn. */
export class Transcript implements Component {
  #blocks: Block[] = [];
  #rows: string[] = [];
  #rowCounts: number[] = [];
  #width = 0;
  #isExpanded = false;

  get isExpanded(): boolean {
    return this.#isExpanded;
  }

  append(block: Block): void {
    this.#blocks.push(block);
  }

  appendRows(rows: string[]): void {
    if (rows.length > 0) this.append((width) => wrapRows(rows, width));
  }

  toggleExpanded(): void {
    this.#isExpanded = !this.#isExpanded;
    this.invalidate();
  }

  /** Drops the oldest blocks, down to half of `MAX_ROWS`, if the transcript exceeds it. */
  trim(): void {
    if (this.#rows.length <= MAX_ROWS) return;
    let rowCount = this.#rows.length;
    this.#blocks.splice(
      0,
      this.#rowCounts.findIndex((count) => (rowCount -= count) <= MAX_ROWS / 2),
    );
    this.invalidate();
  }

  invalidate(): void {
    this.#rows = [];
    this.#rowCounts = [];
  }

  render(width: number): readonly string[] {
    if (width !== this.#width) this.invalidate();
    this.#width = width;
    const added = this.#blocks.slice(this.#rowCounts.length).map((block) => block(width, this.#isExpanded));
    for (const rows of added) this.#rowCounts.push(rows.length);
    // Containers detect a change by the identity of the array.
    if (added.length > 0) this.#rows = this.#rows.concat(added.flat());
    return this.#rows;
  }
}

/** Wraps escaped `rows` to `width`. `prefix` starts the first row, and the others are indented by its width. */
export function wrapRows(rows: readonly string[], width: number, prefix: string = ''): string[] {
  const indent = ' '.repeat(visibleWidth(prefix));
  return rows
    .flatMap((row) => wrapTextWithAnsi(row.replaceAll('\t', '    '), Math.max(2, width - indent.length)))
    .map((row, index) => fitRow((index === 0 ? prefix : indent) + row, width));
}

/** Truncates `row` to `width`. The renderer throws on a wider row. */
export function fitRow(row: string, width: number): string {
  return visibleWidth(row) > width ? truncateToWidth(row, width, '…') : row;
}
