import { distance } from 'fastest-levenshtein';

/** Returns the candidate that `word` is most likely a misspelling of, or undefined if none is close. */
export function findClosestMatch(word: string, candidates: Iterable<string>): string | undefined {
  const input = normalizeWord(word);
  const tolerance = input.length < 4 ? 1 : Math.max(2, Math.min(4, Math.floor(input.length / 3)));
  let best: string | undefined;
  let bestScore = Infinity;
  for (const candidate of candidates) {
    const score = scoreCandidate(input, normalizeWord(candidate), tolerance);
    if (score < bestScore) [best, bestScore] = [candidate, score];
  }
  return best;
}

/**
 * Returns the edit distance, or Infinity for no match. A prefix match, such as `budget` for `budget_tokens`, ranks
 * after every match within `tolerance`.
 */
function scoreCandidate(input: string, candidate: string, tolerance: number): number {
  const lengthDifference = candidate.length - input.length;
  const editDistance = Math.abs(lengthDifference) <= tolerance ? distance(input, candidate) : Infinity;
  if (editDistance <= tolerance) return editDistance;
  return input.length >= 3 && candidate.startsWith(input) ? tolerance + lengthDifference : Infinity;
}

/** Normalizes `word` so that case, Unicode space variants, and dash versus underscore do not count as differences. */
function normalizeWord(word: string): string {
  return word.normalize('NFKC').toLowerCase().replaceAll('-', '_');
}
