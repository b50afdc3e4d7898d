import { parseDocument } from '@decimalturn/toml-patch';
import type { TomlKeyValue } from './edit.ts';

export type KeyPath = (string | number)[];

type KeyLocation = { path: KeyPath; line: number };

/**
 * Returns the number of the line that sets the key at `path` or, if there is none, the line of its closest enclosing
 * table.
 */
export function findKeyLine(text: string, path: KeyPath): number {
  let best = { shared: 0, line: 1 };
  for (const location of iterateKeyLocations(text)) {
    const mismatchIndex = path.findIndex((key, index) => location.path[index] !== key);
    const shared = mismatchIndex === -1 ? path.length : mismatchIndex;
    if (shared > best.shared) best = { shared, line: location.line };
  }
  return best.line;
}

function* iterateKeyLocations(text: string): Generator<KeyLocation> {
  /** The index of the latest `[[table]]` of each name. */
  const latestIndexes = new Map<string, number>();
  for (const block of parseDocument(text).cst) {
    if ('equals' in block) yield* iterateNodeLocations([], block);
    if (!('items' in block)) continue;
    const names = block.key.item.value;
    const path: KeyPath = [];
    for (const [index, name] of names.entries()) {
      path.push(name);
      const id = JSON.stringify(path);
      if (block.type === 'TableArray' && index === names.length - 1)
        latestIndexes.set(id, (latestIndexes.get(id) ?? -1) + 1);
      if (latestIndexes.has(id)) path.push(latestIndexes.get(id)!);
    }
    yield { path, line: block.loc.start.line };
    for (const row of block.items) if ('equals' in row) yield* iterateNodeLocations(path, row);
  }
}

function* iterateNodeLocations(
  parentPath: KeyPath,
  node: TomlKeyValue | TomlKeyValue['value'],
): Generator<KeyLocation> {
  const path = 'equals' in node ? [...parentPath, ...node.key.value] : parentPath;
  yield { path, line: node.loc.start.line };
  if ('equals' in node) yield* iterateNodeLocations(path, node.value);
  if (!('items' in node)) return;
  for (const [index, { item }] of node.items.entries()) {
    yield* iterateNodeLocations(
      node.type === 'InlineArray' ? [...path, index] : path,
      item as TomlKeyValue | TomlKeyValue['value'],
    );
  }
}
