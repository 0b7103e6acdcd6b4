import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { importsOf, sourcesIn } from './support/imports.ts';

/** As docs/architecture.md lists them. The last holds the files that are directly under src/, and src/text. */
const LAYERS = [
  ...['functions', 'durable-objects', 'src/cli', 'src/client', 'src/corpus', 'src/report', 'src/verifier'],
  ...['src/notifications', 'src/production', 'src/baselines', 'src/releases', 'src/webhooks', 'src/gates'],
  ...['src/protocols', 'src/calls', 'src/workflow', 'src/evidence', 'src/files', 'src/stats', 'src', 'schemas'],
];
const sources = ['functions', 'durable-objects', 'src', 'schemas'].flatMap(sourcesIn);
const depthOf = (file) => LAYERS.findIndex((layer) => file.startsWith(`${layer}/`));

test('imports point down the list of layers, and never up', () => {
  const upward = sources.flatMap((file) =>
    importsOf(file)
      .filter((imported) => sources.includes(imported) && depthOf(imported) < depthOf(file))
      .map((imported) => `${file} imports ${imported}`),
  );
  expect(upward).toEqual([]);
});

test('only the command touches the file system', () => {
  const touching = sources.filter((file) => importsOf(file).some((name) => name.startsWith('node:fs')));
  expect(touching.length).toBeGreaterThan(0);
  expect(touching.filter((file) => !file.startsWith('src/cli/'))).toEqual([]);
});

test("the verifier's bundle has no view and no sentence about a result", () => {
  const modulesOf = (bundle) => readFileSync(`dist/${bundle}.js`, 'utf8').match(/^\/\/ src\/report\/.*/gm) ?? [];
  expect(modulesOf('api').length).toBeGreaterThan(0);
  expect(modulesOf('verifier')).toEqual([]);
});
