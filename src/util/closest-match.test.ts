import { expect, test } from 'vitest';
import { findClosestMatch } from './closest-match.ts';

test.each([
  ['teir', 'tier'],
  ['Budget-Tokens', 'budget_tokens'],
  ['budget', 'budget_tokens'],
  ['run 4 AM.txt', 'run 4\u202fAM.txt'],
  ['colour', undefined],
])('%s suggests %s', (word, expected) => {
  expect(findClosestMatch(word, ['tier', 'rules', 'budget_tokens', 'run 5 AM.txt', 'run 4\u202fAM.txt'])).toBe(
    expected,
  );
});
