import { expect, test } from 'vitest';
import { createTestDirectory } from '../../../test/support/repo.ts';
import type { FileChange } from '../../contracts/records.ts';
import { computeDigest } from '../../util/digest.ts';
import { reconcileEdits, appendEdit } from './edit-chain.ts';

const createEdit = (before: string, after: string): FileChange => ({
  path: 'a',
  before: computeDigest(before),
  after: computeDigest(after),
  by: 'tool',
});

test.each([
  [
    'every edit was written',
    [createEdit('0', '1'), createEdit('1', '2'), createEdit('2', '3')],
    '3',
    [createEdit('0', '3')],
  ],
  [
    'the last edit was not written',
    [createEdit('0', '1'), createEdit('1', '2'), createEdit('2', '3')],
    '2',
    [createEdit('0', '2')],
  ],
  ['an earlier edit was not written', [createEdit('0', '1'), createEdit('0', '2')], '2', [createEdit('0', '2')]],
  ['no edit was written', [createEdit('0', '1')], '0', []],
])('recorded edits match the file on disk when %s', (_, announced, onDisk, expected) => {
  const { workspace } = createTestDirectory({ a: onDisk });
  expect(reconcileEdits(workspace, announced.reduce(appendEdit, []))).toEqual(expected);
});
