import { defineConfig } from 'vitest/config';

// Apart from `npm test`, which needs no browser.
export default defineConfig({
  test: {
    setupFiles: ['test/support/setup.ts'],
    include: ['test/browser/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 120_000,
    fileParallelism: false,
  },
});
