import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockgate, scratch } from '../support/cli.ts';

test('the demo blocks and approves a candidate at each gate, and its bundles replay', async () => {
  const out = scratch();
  const { releases } = JSON.parse((await lockgate(['demo', '--out', out, '--json'])).stdout);
  const outcomes = new Set(releases.map(({ gates, state }) => `${gates[0].kind} ${state}`));
  const expected = ['multilingual', 'episodes', 'golden'].flatMap((kind) => [`${kind} failed`, `${kind} approved`]);
  expect(outcomes).toEqual(new Set(expected));

  for (const { release, state } of releases) {
    const { exit } = await lockgate([
      'verify',
      join(out, 'releases', release),
      '--local',
      '--root',
      join(out, 'root.pub.pem'),
    ]);
    expect([release, exit]).toEqual([release, state === 'approved' ? 0 : 1]);
  }
});
