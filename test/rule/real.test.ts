// Long random sequences of operations through the real Workers. RULE_SEED and RULE_REAL_RUNS go further.
import { afterAll, expect, test } from 'vitest';
import { start, wander } from './explorer.ts';
import { KINDS } from './operations.ts';
import { seeded } from './random.ts';
import { deployWithClock, RealProject } from './real-project.ts';

const [SEED, RUNS] = [process.env.RULE_SEED ?? 1, process.env.RULE_REAL_RUNS ?? 1].map(Number);

const deployment = await deployWithClock();
afterAll(() => deployment.stop());

test.each(KINDS)('the promise holds at a gate of the kind %s', { timeout: RUNS * 300_000 }, async (kind) => {
  const counts = { states: 0, yes: 0, no: 0 };
  for (let seed = SEED; seed < SEED + RUNS; seed++) {
    await wander(start(await RealProject.open(kind, deployment)), 50, seeded(seed), counts);
  }
  expect(Math.min(counts.yes, counts.no)).toBeGreaterThan(4);
});
