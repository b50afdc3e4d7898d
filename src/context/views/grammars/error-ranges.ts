import type { Node } from 'web-tree-sitter';

type Range = [start: number, end: number];

/**
 * Returns a predicate for whether a span overlaps text that did not parse. Calls must have non-decreasing `start`.
 * A node that lacks its closing token counts as a whole, since a body inside it may have consumed that token along
 * with the declarations before it.
 */
export function createErrorOverlapCheck(root: Node): (span: { start: number; end: number }) => boolean {
  const ranges = collectErrorRanges(root);
  let index = 0;
  return ({ start, end }) => {
    while (index < ranges.length && ranges[index]![1] <= start) index++;
    return index < ranges.length && ranges[index]![0] < end;
  };
}

/** Returns disjoint ranges in source order. */
function collectErrorRanges(root: Node): Range[] {
  const ranges: Range[] = [];
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const { lastChild } = node;
    const isUnclosed = lastChild?.isMissing && (lastChild.type === '}' || lastChild.type === 'end');
    if (node.isError || node.isMissing || isUnclosed) ranges.push([node.startIndex, node.endIndex]);
    else for (const child of node.children.toReversed()) if (child.hasError) pending.push(child);
  }
  return ranges;
}
