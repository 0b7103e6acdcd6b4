// The tests that start no process and need no build.
import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { importsOf, sourcesIn } from './support/imports.ts';

const IMPURE = /^(miniflare|node:child_process|playwright-core|src\/cli\/local\/workers\.ts)$/;

function isPure(file, seen = new Set()) {
  if (IMPURE.test(file)) return false;
  if (!file.startsWith('test/') || seen.size === seen.add(file).size) return true;
  return !readFileSync(file, 'utf8').includes('dist/') && importsOf(file).every((each) => isPure(each, seen));
}

const include = sourcesIn('test').filter((file) => file.endsWith('.test.ts') && isPure(file));
export default defineConfig({
  test: { include, setupFiles: ['test/support/setup.ts'], testTimeout: 120_000, maxWorkers: '100%', isolate: false },
});
