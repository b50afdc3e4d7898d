import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ensureCorpus, listMatchingFiles } from '../corpora.ts';
import { TEMP_DIRECTORY } from '../measure.ts';
import { createHomeEnv, ensureGeneratedRepository } from '../fixtures.ts';
import { type WebBenchmarkContext, UNUSED_MODEL_URL, openPage, formatMedianAndMax, startServer } from './harness.ts';

const FILE_COUNT = 1000;
const ROUNDS = 15;
/** The delay between two simulated user actions. */
const PAUSE_MS = 400;

const FIRST_ROW = `document.querySelector('[role=table] [aria-rowindex="2"]')`;

/**
 * Measures the time from a click or a file write until the row's text changes. The checkbox state change is not
 * counted.
 */
export async function benchmarkTableUpdates({ browser, printRow }: WebBenchmarkContext): Promise<void> {
  const cases = {
    'small files that all fit': ensureGeneratedRepository(FILE_COUNT),
    'real files, most over budget': createCorpusSampleRepository(),
  };
  for (const [index, [name, cwd]] of Object.entries(cases).entries()) {
    mkdirSync(join(cwd, '.waybill'));
    writeFileSync(join(cwd, '.waybill', 'project.toml'), 'tracked_files = ["**/*.{ts,py}"]\n');
    const server = await startServer(cwd, createHomeEnv(`web-table-${index}`, UNUSED_MODEL_URL));
    const page = await openPage(browser, server, '/web/files');
    const label = await page.getByRole('checkbox', { name: 'Force full' }).first().getAttribute('aria-label');
    const file = join(cwd, label?.replace('Force full ', '') ?? '');
    await setTimeout(5000);

    const measureUpdates = async (applyChange: () => unknown): Promise<number[]> => {
      const samples: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        await page.evaluate(`(() => {
          const row = ${FIRST_ROW}, before = row.textContent;
          window.changed = new Promise((resolve) => {
            const observer = new MutationObserver(() => row.textContent !== before && (observer.disconnect(), resolve(Date.now())));
            observer.observe(row, { subtree: true, characterData: true, childList: true });
          });
        })()`);
        await setTimeout(PAUSE_MS);
        const startTime = Date.now();
        await applyChange();
        samples.push((await page.evaluate<number>('changed')) - startTime);
      }
      return samples;
    };
    const toggles = await measureUpdates(() => page.evaluate(`${FIRST_ROW}.querySelectorAll('input')[1].click()`));
    printRow(`A toggle shows, with ${FILE_COUNT} ${name}`, formatMedianAndMax(toggles), '100 ms');
    const saves = await measureUpdates(() => appendFileSync(file, `// ${'one more line '.repeat(60)}\n`));
    printRow(`A saved file shows, with ${FILE_COUNT} ${name}`, formatMedianAndMax(saves), '100 ms');
    await page.close();
    await server.stop();
  }
}

function createCorpusSampleRepository(): string {
  const [sourceRoot, root] = [ensureCorpus('medium'), join(TEMP_DIRECTORY, 'web-real')];
  for (const path of listMatchingFiles(sourceRoot, /\.(?:ts|py)$/).slice(0, FILE_COUNT))
    cpSync(join(sourceRoot, path), join(root, path));
  execFileSync('git', ['init', '-q'], { cwd: root });
  execFileSync('git', ['add', '-A'], { cwd: root });
  return root;
}
