export const NODE_SIZE = { width: 136, height: 48 };
const GAP = { x: 32, y: 14 };

interface Point {
  x: number;
  y: number;
}

export interface GraphLayout<Step> {
  width: number;
  height: number;
  nodes: (Point & { step: Step })[];
  /** SVG paths. */
  edges: { from: Step; to: Step; path: string }[];
}

/** Places each step one column after its last dependency, so steps that can run in parallel share a column. */
export function computeGraphLayout<Step extends { id: string; needs: string[] }>(steps: Step[]): GraphLayout<Step> {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const columns = new Map<string, number>();
  const getColumn = (id: string): number => {
    if (!columns.has(id)) columns.set(id, Math.max(-1, ...byId.get(id)!.needs.map(getColumn)) + 1);
    return columns.get(id)!;
  };
  const rowCounts: number[] = [];
  const nodes = steps.map((step) => {
    const column = getColumn(step.id);
    const row = rowCounts[column] ?? 0;
    rowCounts[column] = row + 1;
    return { step, x: column * (NODE_SIZE.width + GAP.x), y: GAP.y + row * (NODE_SIZE.height + GAP.y) };
  });
  const edges = nodes.flatMap((to) =>
    nodes
      .filter((from) => to.step.needs.includes(from.step.id))
      .map((from) => ({ from: from.step, to: to.step, path: buildEdgePath(from, to) })),
  );
  return {
    width: rowCounts.length * (NODE_SIZE.width + GAP.x) - GAP.x,
    height: GAP.y + Math.max(...rowCounts) * (NODE_SIZE.height + GAP.y),
    nodes,
    edges,
  };
}

/**
 * Returns the SVG path of an edge. An edge that skips a column is routed through the gap between two rows, never behind
 * an unrelated step.
 */
function buildEdgePath(from: Point, to: Point): string {
  const start = { x: from.x + NODE_SIZE.width, y: from.y + NODE_SIZE.height / 2 };
  const end = { x: to.x, y: to.y + NODE_SIZE.height / 2 };
  const formatCurve = (a: Point, b: Point): string =>
    `C${a.x + GAP.x / 2} ${a.y} ${b.x - GAP.x / 2} ${b.y} ${b.x} ${b.y}`;
  if (end.x - start.x === GAP.x) return `M${start.x} ${start.y}${formatCurve(start, end)}`;
  const y = from.y - GAP.y / 2;
  return `M${start.x} ${start.y}${formatCurve(start, { x: start.x + GAP.x, y })}H${end.x - GAP.x}${formatCurve({ x: end.x - GAP.x, y }, end)}`;
}
