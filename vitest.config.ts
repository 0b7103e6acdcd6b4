import { defineConfig } from 'vitest/config';

// Most tests start real workerd processes, which takes seconds on a small machine, and then mostly wait for them.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/browser/**'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '200%',
  },
});
