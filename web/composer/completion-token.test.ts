import { expect, test } from 'vitest';
import { findCompletionToken, findTokenEnd } from './completion-token.ts';

test.for([
  ['/pi', { kind: 'command', start: 0, query: 'pi' }],
  ['see @src/a', { kind: 'mention', start: 4, query: 'src/a' }],
  ['(@"road ma', { kind: 'mention', start: 1, query: 'road ma' }],
  ['@"a b.ts"#Cart.to', { kind: 'symbol', start: 0, path: 'a b.ts', query: 'Cart.to' }],
  ['/pin a.ts sr', { kind: 'argument', takes: 'paths', start: 10, query: 'sr' }],
  ['/pin --vi', null],
  ['write to me@example', null],
  ['@a.ts is done', null],
  ['/usr/bin', null],
] as const)('finds the completion token in %j', ([text, token]) => {
  expect(findCompletionToken(`${text} after the caret`, text.length)).toEqual(token);
});

test.for([
  ['see @src/fu|zzy.ts now', 'now'],
  ['see @src/fu|zzy.ts, now', ', now'],
  ['(@"road| map.md") now', ') now'],
  ['@a|\nnext', '\nnext'],
  ['/pi|n a.ts', 'a.ts'],
] as const)('a completion at the | in %j keeps %j', ([marked, expected]) => {
  const [text, caret] = [marked.replace('|', ''), marked.indexOf('|')];
  expect(text.slice(findTokenEnd(text, findCompletionToken(text, caret)!, caret))).toBe(expected);
});
