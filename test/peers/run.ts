// Runs the peer tests. Tests that start other agents run in a loopback-only network namespace, if the system supports
// one.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { ACP_CLIENT_PACKAGE, AGENT_PACKAGES } from './agent-setups.ts';
import { installNpmPeer } from './install.ts';
import { getLoopbackOnlyPrefix } from './loopback.ts';

const vitest = join(dirname(createRequire(import.meta.url).resolve('vitest/package.json')), 'vitest.mjs');
const filters = process.argv.slice(2);

for (const spec of [...Object.values(AGENT_PACKAGES), ACP_CLIENT_PACKAGE]) installNpmPeer(spec);

const passed = [runVitestProject('agents', getLoopbackOnlyPrefix()), runVitestProject('others', [])];
process.exitCode = passed.every(Boolean) ? 0 : 1;

function runVitestProject(project: string, wrapper: string[]): boolean {
  const options = ['--config', 'vitest.peers.config.ts', '--project', project, '--passWithNoTests'];
  const [program, ...args] = [...wrapper, process.execPath, vitest, 'run', ...options, ...filters];
  return spawnSync(program!, args, { stdio: 'inherit' }).status === 0;
}
