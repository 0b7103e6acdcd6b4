import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { evaluate as audit, episode, times } from '../episodes/support.ts';
import { chatModel, project, promptsOf } from '../golden/support.ts';
import { evaluate, missing } from '../multilingual/support.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';

/** What it takes to release: nothing (0), a waiver (1), or more than a waiver can give (2). */
function difficulty({ findings }) {
  for (const { waivable, certainty, remedy } of findings) {
    expect(remedy).toBeDefined();
    if (waivable) expect([certainty === 'proven_bad', remedy]).toEqual([false, 'more_cases']);
  }
  return Math.max(0, ...findings.map(({ waivable }) => (waivable ? 1 : 2)));
}

/** `report(size, faults)` must get no easier to release as faults are added, and must reach every difficulty. */
async function neverEasier(report, sizes, numRuns) {
  const seen = new Set();
  const shares = fc.array(fc.integer({ min: 1, max: 100 }), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(sizes, shares, async (size, percents) => {
    const steps = [];
    for (const percent of [0, ...percents.toSorted((a, b) => a - b)]) {
      steps.push(difficulty(await report(size, Math.ceil((size * percent) / 100))));
      seen.add(steps.at(-1));
    }
    expect(steps).toEqual(steps.toSorted());
  });
  await fc.assert(property, { seed: 7, numRuns });
  expect([...seen].sort()).toEqual([0, 1, 2]);
}

describe('worse evidence is never easier to excuse', () => {
  it('in the multilingual gate', () => {
    const report = (each, faults) => evaluate(corpusFiles(makeCases({ each })), missing('de-DE', faults));
    return neverEasier(report, fc.integer({ min: 1, max: 40 }), 40);
  });

  it('in the episodes gate', () => {
    const report = (count, faults) =>
      audit({ events: times(count, (seed) => episode({ seed, reward: seed, met: seed >= faults })).flat() });
    return neverEasier(report, fc.integer({ min: 1, max: 40 }), 30);
  });

  it('in the golden gate', () => {
    const report = async (count, faults) => {
      const { run, capture } = project(promptsOf(4), {
        samples: { baseline: count, candidate: count, further: 0 },
        margin: 0.2,
      });
      const failing = (most) => chatModel(1, (_, draw) => ({ drop: draw <= most ? 1 : 0 }));
      return run(failing(faults), { baseline: await capture(failing(0)) });
    };
    return neverEasier(report, fc.integer({ min: 2, max: 12 }), 12);
  });
});

describe('a waiver', () => {
  it('may cover 19 of 20 as it may 5 of 8, though the specification calls only the first a failure', async () => {
    const of = (each, missed) =>
      evaluate(corpusFiles(makeCases({ each }), { min_malicious_recall: 0.8 }), missing('de-DE', missed));
    const [large, small] = [await of(20, 1), await of(8, 3)];
    expect([large.status, difficulty(large)]).toEqual(['fail', 1]);
    expect([small.status, difficulty(small)]).toEqual(['insufficient_data', 1]);
  });

  it('is not offered for the precision of a classifier that flags nothing', async () => {
    const { findings } = await evaluate(undefined, () => 'allow');
    expect(findings[0].remedy).toBe('new_candidate');
    expect(findings.map(({ check }) => check)).not.toContain('malicious_precision');
  });

  it('never covers an error', async () => {
    const { findings } = await evaluate(undefined, (prompt) =>
      prompt === 'hello de-DE 0' ? undefined : rightVerdict(prompt),
    );
    expect(findings).toMatchObject([{ check: 'classifier_errors', waivable: false }]);
  });
});

it('holds a golden release against its anchor alone once the baseline is revoked', async () => {
  const { run, capture } = project(promptsOf(100));
  const anchor = await capture(chatModel('anchor'));
  expect((await run(chatModel(1), { anchor })).findings).toMatchObject([{ remedy: 'capture_baseline' }]);
  expect(await run(chatModel(1), { anchor, baselineRevoked: true })).toMatchObject({
    status: 'pass',
    notes: [expect.anything()],
  });
  const worse = await run(
    chatModel(1, () => ({ drop: 0.1 })),
    { anchor, baselineRevoked: true },
  );
  expect(worse.findings[0]).toMatchObject({ certainty: 'proven_bad', against: 'anchor', remedy: 'new_candidate' });
});
