import fuzzysort from 'fuzzysort';

/** A match in the last path segment ranks above an equally good one that spans directories. */
const FULL_TEXT_WEIGHT = 0.9;

/** Returns up to `limit` of `items` whose text contains the characters of `query` in order, best first. */
export function findBestMatches<Item>(
  items: readonly Item[],
  query: string,
  getText: (item: Item) => string,
  limit: number,
): Item[] {
  if (query.trim() === '') return items.slice(0, limit);
  const getLastSegment = (item: Item): string => /[^/]*\/?$/.exec(getText(item))![0];
  return fuzzysort
    .go(query, items, {
      keys: [getLastSegment, getText],
      limit,
      threshold: 0,
      scoreFn: ([segment, text]) => Math.max(segment?.score ?? 0, (text?.score ?? 0) * FULL_TEXT_WEIGHT),
    })
    .map(({ obj }) => obj);
}

export function findFuzzyMatches(candidates: readonly string[], query: string, limit: number): string[] {
  return findBestMatches(candidates, query, (candidate) => candidate, limit);
}
