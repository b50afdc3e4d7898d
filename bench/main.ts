// `npm run bench` runs every suite; `npm run bench -- SUITE [ARGUMENTS]` runs one.
import { availableParallelism, cpus } from 'node:os';

const SUITES: Record<string, () => Promise<{ runSuite(args: string[]): Promise<void> | void }>> = {
  startup: () => import('./startup.ts'),
  pack: () => import('./pack.ts'),
  redaction: () => import('./redaction.ts'),
  suggest: () => import('./suggest/suite.ts'),
  relay: () => import('./relay.ts'),
  threads: () => import('./thread-search.ts'),
  state: () => import('./state.ts'),
  undo: () => import('./undo.ts'),
  workflow: () => import('./workflow.ts'),
  scale: () => import('./scale.ts'),
  'front-ends': () => import('./front-ends.ts'),
  agents: () => import('./agents.ts'),
  web: () => import('./web.ts'),
  cost: () => import('./billing/cost.ts'),
  sandbox: () => import('./sandbox.ts'),
  conversations: () => import('./billing/conversations.ts'),
};

const [name, ...args] = process.argv.slice(2);
if (name !== undefined && !Object.hasOwn(SUITES, name)) {
  console.error(`There is no suite "${name}". The suites are: ${Object.keys(SUITES).join(', ')}.`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}`);
for (const suite of name === undefined ? Object.keys(SUITES) : [name]) {
  console.log(`\n## ${suite}\n`);
  await (await SUITES[suite]!()).runSuite(args);
}
