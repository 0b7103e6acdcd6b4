// Runs Lockgate against real models and servers, those that are named or all: npm run test:real -- ollama
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as classifier from './classifier.ts';
import * as llamaCpp from './llama-cpp.ts';
import * as ollama from './ollama.ts';
import { serverLogs, stopAll } from './processes.ts';

/** A run has `prepare()`, which installs what it needs, and `test(folder, prepared)`, which throws if it fails. */
const RUNS = { classifier, 'llama-cpp': llamaCpp, ollama };

async function passes(name) {
  console.log(`\n## ${name}\n`);
  const folder = mkdtempSync(join(tmpdir(), `lockgate-${name}-`));
  try {
    const prepared = await RUNS[name].prepare();
    const started = Date.now();
    await RUNS[name].test(folder, prepared);
    await stopAll();
    console.log(`${name} passed in ${Math.round((Date.now() - started) / 1000)} s.`);
    rmSync(folder, { recursive: true });
    return true;
  } catch (error) {
    console.error([...serverLogs(), error.message, `${name} failed. Its files are in ${folder}.`].join('\n\n'));
    await stopAll();
    return false;
  }
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(RUNS, name));
if (unknown) {
  console.error(`There is no run ${unknown}. Choose from ${Object.keys(RUNS).join(', ')}.`);
  process.exit(1);
}

for (const name of named.length > 0 ? named : Object.keys(RUNS)) {
  if (!(await passes(name))) process.exitCode = 1;
}
