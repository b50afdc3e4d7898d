// Tests the selection size limit with real files. Creating them is too slow for the default suite.
import { linkSync, mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/contracts/limits.ts';
import { MEMORY_LIMITED_OPTIONS, runMemoryLimitedCalls, expectFailure } from '../faults/support.ts';
import { createTestApp } from '../support/app.ts';

const DIRECTORY_COUNT = 100;

test('a selection of 100,000 files is composed and one more is refused, under a memory limit', async () => {
  const testApp = await createTestApp();
  const { repo } = testApp;
  for (let directoryIndex = 0; directoryIndex < DIRECTORY_COUNT; directoryIndex++) {
    mkdirSync(repo.path(`many/${directoryIndex}`), { recursive: true });
    repo.write({ [`many/${directoryIndex}/0.txt`]: `Folder ${directoryIndex}\n` });
    for (let fileIndex = 1; fileIndex < LIMITS.selectedFiles / DIRECTORY_COUNT; fileIndex++)
      linkSync(repo.path(`many/${directoryIndex}/0.txt`), repo.path(`many/${directoryIndex}/${fileIndex}.txt`));
  }
  expect((await testApp.cli(['pack', 'many', '--json'], MEMORY_LIMITED_OPTIONS)).json.items).toHaveLength(
    LIMITS.selectedFiles,
  );

  repo.write({ 'many/last.txt': 'The last one\n' });
  const results = await runMemoryLimitedCalls(testApp, [
    ['list', {}],
    ['search', { pattern: 'last one' }],
  ]);
  expect(results).toEqual([expect.stringContaining('many/99/ (1000 files)'), 'many/last.txt:1:The last one']);

  expectFailure(await testApp.cli(['run', 'hi', '--pin', 'many'], MEMORY_LIMITED_OPTIONS), 3, /100,000 files/);
  repo.write({ '.waybill/project.toml': 'tracked_files = ["**/*.txt"]\n' });
  expectFailure(await testApp.cli(['run', 'hi'], MEMORY_LIMITED_OPTIONS), 3, /100,000 files/);
  repo.remove('.git');
  expectFailure(await testApp.cli(['pack', 'many'], MEMORY_LIMITED_OPTIONS), 3, /100,000 files/);
  expect(testApp.model.requests).toHaveLength(2);
});
