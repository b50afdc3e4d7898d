import { escapeSingleLine } from '../../contracts/text/escape.ts';

/** Formats `rows` as aligned columns. The last column is not padded, so put the longest text there. */
export function formatTable(rows: string[][], rightAligned: number[] = []): string[] {
  const cells = rows.map((row) => row.map(escapeSingleLine));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return cells.map((row) =>
    row
      .map((cell, column) => {
        if (rightAligned.includes(column)) return cell.padStart(widths[column] ?? 0);
        return column === row.length - 1 ? cell : cell.padEnd(widths[column] ?? 0);
      })
      .join('  ')
      .trimEnd(),
  );
}

export function indentLines(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
