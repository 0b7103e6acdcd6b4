import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readPopulation } from '../../src/gates/episodes/population.ts';
import { joinOnSeed } from '../../src/gates/episodes/table/join.ts';
import { rowsAt } from '../../src/gates/episodes/table/table.ts';
import { memoryWorkspace, within } from '../../src/workflow/workspace.ts';
import { memoryObjects } from '../support/context.ts';

const keyOf = ({ scenario_id, seed }) => `${scenario_id} ${seed}`;
const bases = fc.constantFrom(0n, -4n, 2n ** 31n - 4n, 2n ** 32n - 4n, 2n ** 32n, 10n ** 15n - 4n, 2n ** 63n - 9n);
/** Seeds that lie close together, also across the edges of 32 bits, take the fast paths. */
const populations = fc.array(bases, { minLength: 1, maxLength: 2 }).chain((near) => {
  const seed = fc.tuple(fc.constantFrom(...near), fc.bigInt(0n, 7n)).map(([base, more]) => base + more);
  const row = fc.record({ scenario_id: fc.constantFrom('a', 'b', 'ab'), seed }, { noNullPrototype: true });
  return fc.uniqueArray(row, { minLength: 1, maxLength: 24, size: 'max', selector: keyOf });
});
const SPELLINGS = [
  ({ scenario_id, seed }) => `{"scenario_id":"${scenario_id}","seed":${seed}}`,
  ({ scenario_id, seed }) => `{"seed":${seed},"scenario_id":"${scenario_id}"}`,
  ({ scenario_id, seed }) => `{"scenario_id":"${scenario_id}","seed":${seed},"note":1}`,
  ({ scenario_id, seed }) => `\n {"scenario_id": "${scenario_id}", "seed": ${seed} }`,
];
const spellings = fc.array(fc.constantFrom(...SPELLINGS), { minLength: 1, maxLength: 3 });

function read(rows, spelled, workspace) {
  const objects = memoryObjects();
  const manifest = `{"episodes":[${rows.map((row, at) => spelled[at % spelled.length](row))}]}`;
  return readPopulation(objects.put(manifest), { ...workspace, objects });
}

it('reads every row, however its neighbours are spelled, and refuses a repeated one', () =>
  fc.assert(
    fc.asyncProperty(populations, spellings, async (rows, spelled) => {
      const workspace = memoryWorkspace();
      const population = await read(rows, spelled, workspace);
      expect(rowsAt(workspace.scratch, population, [...rows.keys()])).toEqual(rows);
      await expect(read([...rows, rows[0]], spelled, memoryWorkspace())).rejects.toThrow('duplicate rows');
    }),
    { seed: 1, numRuns: 200 },
  ));

it('pairs rows by scenario and seed as a search would', () =>
  fc.assert(
    fc.asyncProperty(populations, populations, async (known, others) => {
      const asked = [...new Map([...others, ...known.slice(2)].map((row) => [keyOf(row), row])).values()];
      const workspace = memoryWorkspace();
      const left = await read(known, SPELLINGS, within(workspace, 'left'));
      const right = await read(asked, SPELLINGS, within(workspace, 'right'));
      const under = (prefix, table) => JSON.parse(JSON.stringify(table).replaceAll('"key":"', `"key":"${prefix}/`));
      expect([...joinOnSeed(workspace.scratch, under('left', left), under('right', right))]).toEqual(
        asked.map((row) => known.findIndex((other) => keyOf(other) === keyOf(row))),
      );
    }),
    { seed: 2, numRuns: 200 },
  ));
