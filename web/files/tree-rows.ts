export interface TreeRow {
  /** Ends in a slash for a directory. */
  path: string;
  name: string;
  depth: number;
  /** The number of files in a directory, at any depth. Null for a file. */
  fileCount: number | null;
  /** Why a search for a task ranked the file. */
  reasons?: string[];
}

/**
 * Returns the visible rows: in each directory, subdirectories first, then files. `paths` must be sorted, so that a
 * directory's files are contiguous.
 */
export function buildTreeRows(paths: string[], expanded: ReadonlySet<string>): TreeRow[] {
  const rows: TreeRow[] = [];
  const appendRows = (prefix: string, start: number, end: number, depth: number): void => {
    const fileRows: TreeRow[] = [];
    for (let index = start; index < end;) {
      const path = paths[index]!;
      const slashIndex = path.indexOf('/', prefix.length);
      if (slashIndex < 0) {
        fileRows.push({ path, name: path.slice(prefix.length), depth, fileCount: null });
        index++;
        continue;
      }
      const directory = path.slice(0, slashIndex + 1);
      const firstIndex = index;
      while (index < end && paths[index]!.startsWith(directory)) index++;
      rows.push({ path: directory, name: path.slice(prefix.length, slashIndex), depth, fileCount: index - firstIndex });
      if (expanded.has(directory)) appendRows(directory, firstIndex, index, depth + 1);
    }
    for (const file of fileRows) rows.push(file);
  };
  appendRows('', 0, paths.length, 0);
  return rows;
}

/** Returns the files whose paths contain `text`, ignoring case, as a flat list. */
export function buildSearchRows(paths: string[], text: string): TreeRow[] {
  const needle = text.toLowerCase();
  return paths.flatMap((path) =>
    path.toLowerCase().includes(needle) ? [{ path, name: path, depth: 0, fileCount: null }] : [],
  );
}
