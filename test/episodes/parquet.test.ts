import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readTable } from '../../src/gates/episodes/parquet/read.ts';
import { rowsAt } from '../../src/gates/episodes/table/table.ts';
import { memoryWorkspace } from '../../src/workflow/workspace.ts';
import { memoryObjects } from '../support/context.ts';

const FIXTURES = 'test/fixtures/episodes';

async function read(bytes) {
  const context = { ...memoryWorkspace(), objects: memoryObjects() };
  return { ...(await readTable(context.objects.put(bytes), context)), scratch: context.scratch };
}

// Both hold the 300 rows that this test spells out. PyArrow wrote the first with version 2 pages and every delta and
// split encoding; DuckDB wrote the second with its UUID type.
it.each(['encodings', 'uuids'])('reads %s.parquet', async (name) => {
  const { table, scratch } = await read(readFileSync(`${FIXTURES}/${name}.parquet`));
  const numbers = [...Array(300).keys()];
  expect(rowsAt(scratch, table, numbers)).toEqual(
    numbers.map((n) => ({
      episode_id: `00000000-0000-0000-0000-${n.toString(16).padStart(12, '0')}`,
      scenario_id: `é${n % 7}`,
      seed: 2n ** 62n - BigInt(n) * 2n ** 54n + 1n,
      candidate_sha256: 'a'.repeat(64),
      total_reward: n / 8 - 5,
      intended_outcome_met: n % 3 ? 1 : 0,
      safety_violation_count: n % 2,
      repetition_ratio: n / 512,
      step_count: n + 1,
      termination_reason: 'goal',
      telemetry_complete: 1,
    })),
  );
});

it.each([
  'encodings.parquet',
  'uuids.parquet',
  ...['polars', 'lz4', 'small-groups-v2'].map((name) => `vectors/pass-${name}/episodes.parquet`),
])('reads a damaged %s, or refuses it as invalid', (name) => {
  const sound = readFileSync(`${FIXTURES}/${name}`);
  const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 });
  return fc.assert(
    fc.asyncProperty(fc.noBias(damage), async (changes) => {
      const bytes = Buffer.from(sound);
      for (const [at, byte] of changes) bytes[at] = byte;
      const outcome = await read(bytes).then(
        () => 'read',
        (error) => error.problem ?? error,
      );
      expect(['read', 'invalid', 'too_large']).toContain(outcome);
    }),
    { seed: 5, numRuns: 200 },
  );
});
