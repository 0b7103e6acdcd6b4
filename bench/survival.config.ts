import { defineConfig } from 'vitest/config';

// The long forms of the survival and budget tests. They share the tests' rig, and so their runner.
export default defineConfig({
  test: {
    include: ['bench/survival*.bench.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 0,
    fileParallelism: false,
    disableConsoleIntercept: true,
  },
});
