// Installs the dependencies and builds, each only when its inputs have changed. `--rebuild` always builds.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, listSourceFiles } from './sources.ts';

const lockfilePath = join(root, 'package-lock.json');

runIfStale('Installing dependencies', join(root, 'node_modules', '.waybill-installed'), [lockfilePath], false, () =>
  // On Windows, npm is a batch file that only a shell can start. The last two flags override settings inherited from an
  // outer `npm install -g` or `npm pack --dry-run`.
  spawnSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --global=false --dry-run=false', {
    cwd: root,
    shell: true,
    stdio: ['ignore', 2, 2],
  }),
);

const inputs = [
  lockfilePath,
  join(root, 'package.json'),
  ...['src', 'web', 'scripts'].flatMap((directory) => listSourceFiles(directory)),
];
runIfStale('Building Waybill', join(root, 'dist', '.built'), inputs, process.argv.includes('--rebuild'), () =>
  spawnSync(process.execPath, [join(root, 'scripts', 'build.ts')], { stdio: ['ignore', 2, 2] }),
);

/** Runs a step unless its stamp shows that it already ran on these files. */
function runIfStale(
  label: string,
  markerPath: string,
  files: string[],
  force: boolean,
  step: () => { status: number | null },
): void {
  // Native packages and bytecode are specific to one Node version and architecture.
  const hash = createHash('sha256').update(process.version + process.arch);
  for (const file of files) hash.update(file.slice(root.length)).update(readFileSync(file));
  const digest = hash.digest('hex');
  if (!force && existsSync(markerPath) && readFileSync(markerPath, 'utf8') === digest) return;
  console.error(`${label}…`);
  if (step().status !== 0) process.exit(1);
  writeFileSync(markerPath, digest);
}
