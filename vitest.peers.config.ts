import { defineConfig } from 'vitest/config';
import base from './vitest.config.ts';

/** test/peers/run.ts runs these without a network. */
const WITH_AGENTS = ['test/peers/agents/**/*.test.ts', 'test/peers/instructions.test.ts'];

const shared = {
  ...base.test,
  testTimeout: 300_000,
  // A suite's first hook may install its program.
  hookTimeout: 1_200_000,
  fileParallelism: false,
};

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: 'agents', include: WITH_AGENTS, exclude: [] } },
      { test: { ...shared, name: 'others', include: ['test/peers/**/*.test.ts'], exclude: WITH_AGENTS } },
    ],
  },
});
