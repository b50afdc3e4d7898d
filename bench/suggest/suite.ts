// Measures the quality and speed of `waybill suggest`. docs/finding-files.md describes the arguments.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureCorpus } from '../corpora.ts';
import { readCommitCases, readQueryFile } from './cases.ts';
import { measureQuality } from './quality.ts';
import { measureScaling, measureSpeed } from './speed.ts';

export async function runSuite(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      clones: { type: 'string', default: join(homedir(), '.cache', 'waybill-peers', 'clones') },
      commits: { type: 'string', default: '100' },
      speed: { type: 'boolean' },
      scale: { type: 'boolean' },
    },
  });
  // npm runs a script in the package's root, and puts the directory that it was started from in INIT_CWD.
  const resolveArgument = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);
  const paths = positionals.map(resolveArgument);
  const runsEverything = args.length === 0;

  if (!values.speed && !values.scale) {
    for (const path of paths.length > 0 ? paths : [resolve('.')]) {
      const cases = statSync(path).isDirectory() ? readCommitCases(path, Number(values.commits)) : readQueryFile(path);
      await measureQuality(cases, resolveArgument(values.clones));
      console.log();
    }
  }
  if (values.speed || runsEverything) await measureSpeed(paths[0] ?? ensureCorpus('large'));
  if (values.scale || runsEverything) measureScaling();
}
