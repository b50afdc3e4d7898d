import { expect, test } from 'vitest';
import { findFuzzyMatches } from './fuzzy.ts';

const PATHS = ['docs/users.md', 'src/user/', 'src/user/index.ts', 'src/services/UserService.ts', 'src/résumé.ts'];

test.each([
  ['usrsvc', 'src/services/UserService.ts'],
  ['user/ind', 'src/user/index.ts'],
  ['USERS.md', 'docs/users.md'],
  ['user', 'src/user/'],
  ['resume', 'src/résumé.ts'],
])('ranks the best match for %s first', (query, expected) => {
  expect(findFuzzyMatches(PATHS, query, 3)[0]).toBe(expected);
});

test('returns the first candidates for an empty query, and none for a query without a match', () => {
  expect(findFuzzyMatches(PATHS, '', 2)).toEqual(PATHS.slice(0, 2));
  expect(findFuzzyMatches(PATHS, 'z(*', 2)).toEqual([]);
});
