/** For each rank, whether the file there is expected. */
export interface Ranking {
  hits: boolean[];
  expectedCount: number;
}

export const METRIC_HEADINGS = ['Acc@1', 'Acc@3', 'Acc@5', 'Acc@10', 'NDCG@10'];

export function formatMetrics(rankings: Ranking[]): string[] {
  const computeMean = (getValue: (ranking: Ranking) => number): number =>
    rankings.reduce((sum, ranking) => sum + getValue(ranking), 0) / rankings.length;
  const accuracies = [1, 3, 5, 10].map((cutoff) =>
    (100 * computeMean((ranking) => Number(isAccurate(ranking, cutoff)))).toFixed(1),
  );
  return [...accuracies, computeMean((ranking) => computeNdcg(ranking, 10)).toFixed(3)];
}

/** Returns whether the first `cutoff` files include all expected ones, or as many as fit. */
function isAccurate({ hits, expectedCount }: Ranking, cutoff: number): boolean {
  return hits.slice(0, cutoff).filter(Boolean).length >= Math.min(cutoff, expectedCount);
}

function computeNdcg({ hits, expectedCount }: Ranking, cutoff: number): number {
  const computeGain = (flags: boolean[]): number =>
    flags.slice(0, cutoff).reduce((sum, isHit, rank) => sum + (isHit ? 1 / Math.log2(rank + 2) : 0), 0);
  return Math.min(1, computeGain(hits) / computeGain(Array.from({ length: expectedCount }, () => true)));
}
