import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { composeSelectors } from '../../../test/support/compose.ts';
import { createGithubToken } from '../../../test/support/credentials.ts';
import { createTestDirectory } from '../../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../../test/support/workspace-context.ts';
import { openDatabase } from '../../store/sqlite.ts';
import { computeDigest } from '../../util/digest.ts';
import { openDerivedCache } from './cache.ts';

async function createWarmCache() {
  const directory = createTestDirectory({
    'a.ts': `export function visible() {\n  return '${'hidden words '.repeat(20)}';\n}\n`,
    'b.txt': Buffer.from('\ufeffwide words', 'utf16le'),
    'c.txt': createGithubToken(),
  });
  const scope = await loadTestWorkspaceContext(directory.root);
  const recompose = async (cacheDir = scope.cacheDir) => {
    const { waybill, text } = await composeSelectors(directory.root, ['. as skeleton'], {
      scope: { ...scope, cacheDir },
    });
    return { waybill, text };
  };
  return {
    ...directory,
    recompose,
    first: await recompose(),
    cacheDir: scope.cacheDir,
    file: join(scope.cacheDir, 'derived.db'),
  };
}

test('a warm compose equals a cold one, and the cache contains no file text', async () => {
  const { recompose, first, cacheDir } = await createWarmCache();
  expect(await recompose()).toEqual(first);
  const stored = readdirSync(cacheDir).map((name) => readFileSync(join(cacheDir, name), 'latin1'));
  expect(stored.join('')).toContain('a.ts');
  expect(stored.join('')).not.toMatch(/visible|words|ghp_/);
});

test('replaces a corrupt cache file', async () => {
  const { recompose, first } = await createWarmCache();
  const { root, read } = createTestDirectory({ 'derived.db': 'garbage'.repeat(2000) });
  expect(await recompose(root)).toEqual(first);
  expect(read('derived.db')).toMatch(/^SQLite/);
});

test('ignores a cached value whose checksum does not match', async () => {
  const { recompose, first, file } = await createWarmCache();
  const db = openDatabase(file);
  expect(db.run(`UPDATE derived SET line = replace(line, 'findings', 'findingz') WHERE line LIKE '%findings%'`)).toBe(
    1,
  );
  db.close();
  expect(await recompose()).toEqual(first);
});

test('composes correctly when the cache cannot be created or is locked by another process', async () => {
  const { recompose, first, file, write } = await createWarmCache();
  expect(await recompose(join(file, 'below-a-file'))).toEqual(first);
  const other = openDatabase(file);
  onTestFinished(() => other.close());
  other.exec('BEGIN EXCLUSIVE');
  write({ 'b.txt': 'new words' });
  expect((await recompose()).text).toContain('new words');
});

test('saved values are visible to another cache instance', async () => {
  const { cacheDir } = await createWarmCache();
  const [writer, reader] = [openDerivedCache(cacheDir), openDerivedCache(cacheDir)];
  writer.set('key', { count: 1 });
  writer.save();
  expect(reader.get(['other', 'key', 'last'])).toEqual([undefined, { count: 1 }, undefined]);
});

test('a concurrently rewritten file always has a body that matches its digests', async () => {
  const { root, path } = createTestDirectory({ 'a.txt': '' });
  const script =
    'console.log(); for (let n = 0; ; n++) require("fs").writeFileSync(process.argv[1], `${n} `.repeat(n % 900))';
  const writer = spawn(process.execPath, ['-e', script, path('a.txt')]);
  await once(writer.stdout, 'data');
  const scope = await loadTestWorkspaceContext(root);
  try {
    for (let round = 0; round < 30; round++) {
      const { payload, item } = await composeSelectors(root, ['a.txt'], { scope });
      const { source_digest, sent_digest, omission } = item('a.txt');
      if (omission) expect(['unreadable', 'binary']).toContain(omission.code);
      else expect([source_digest, computeDigest(payload.getBody(sent_digest!))]).toEqual([sent_digest, sent_digest]);
    }
  } finally {
    writer.kill();
    await once(writer, 'exit');
  }
});
