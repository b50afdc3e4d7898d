import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,web,test}/**/*.test.ts'],
    exclude: ['test/peers/**'],
    setupFiles: ['test/support/isolate.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 20 } },
  },
});
