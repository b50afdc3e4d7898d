// Prints the CPU milliseconds of each step of redaction for the repository in the first argument, as JSON.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_PROJECT_SETTINGS } from '../src/config/project.ts';
import { walkProjectTree } from '../src/config/project-tree.ts';
import type { WorkspaceContext } from '../src/contracts/runner.ts';
import { getWorkspaceRedactor } from '../src/secrets/redactor.ts';
import { findSecrets } from '../src/secrets/scanner.ts';
import { getInheritedSecrets } from '../src/secrets/secret-variables.ts';
import { computeDigest } from '../src/util/digest.ts';
import { ignoreErrors } from '../src/util/ignore-errors.ts';

const root = process.argv[2]!;
const files = execFileSync('git', ['-C', root, 'ls-files', '-z'], { encoding: 'utf8', maxBuffer: Infinity })
  .split('\0')
  .flatMap((path) => ignoreErrors(() => readFileSync(join(root, path))) ?? [])
  .filter((bytes) => !bytes.includes(0));
const texts = files.map(String);
// A pack hashes every file regardless, so loading the hash function is not a cost of redaction.
computeDigest('');
const scope = { workspace: { root, origin: root }, settings: DEFAULT_PROJECT_SETTINGS } as WorkspaceContext;

async function measureCpuTime(step: () => unknown): Promise<number> {
  const start = process.threadCpuUsage();
  await step();
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / 1000;
}

const setup = await measureCpuTime(() => {
  scope.inheritedSecrets = getInheritedSecrets(process.env, []);
  getWorkspaceRedactor(scope);
});
// A run loads its settings again when it starts.
const reload = await measureCpuTime(() => {
  walkProjectTree(root);
  getWorkspaceRedactor({ ...scope, inheritedSecrets: getInheritedSecrets(process.env, []) });
});
const knownValues = await measureCpuTime(() =>
  files.map((bytes) => getWorkspaceRedactor(scope).findKnownValues(bytes)),
);
const formats = await measureCpuTime(async () => {
  for (const text of texts) await findSecrets(text);
});
console.log(JSON.stringify({ setup, reload, knownValues, formats }));
