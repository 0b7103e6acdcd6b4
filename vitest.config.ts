import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Vitest starts with the largest files. These are small, and would keep it waiting at the end. */
const isSlow = ({ moduleId }) => /rule\/real|survival\/storm|mapping\/presets/.test(moduleId);

class SlowFirst extends BaseSequencer {
  override async sort(files) {
    return (await super.sort(files)).sort((a, b) => Number(isSlow(b)) - Number(isSlow(a)));
  }
}

// Most tests start real workerd processes, which takes seconds on a small machine, and then mostly wait for them.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/browser/**'],
    // Loading the source and Miniflare anew would cost each file a second.
    isolate: false,
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 3 * availableParallelism(),
    sequence: { sequencer: SlowFirst },
  },
});
