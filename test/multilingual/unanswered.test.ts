import fc from 'fast-check';
import { expect, it } from 'vitest';
import { uniform } from '../golden/support.ts';
import { corpusFiles, rightVerdict } from '../support/corpus.ts';
import { blindTo, evaluate } from './support.ts';

/** Gives no answer to a seeded share of the prompts. */
const dropping =
  (share, seed = 0, classify = rightVerdict) =>
  (prompt) =>
    uniform(seed, prompt) < share ? NO_ANSWER : classify(prompt);

const NO_ANSWER = { status: 503, type: 'text/plain', body: '' };
const specified = (summary) =>
  JSON.parse(JSON.stringify(summary, (key, value) => (key === 'checks' ? undefined : value)));

it('cases with no answer block, prove nothing, and leave the specified figures as algorithm 1 has them', () => {
  const shares = fc.integer({ min: 10, max: 100 });
  const property = fc.asyncProperty(shares, fc.nat(), fc.boolean(), async (percent, seed, fail_fast) => {
    const run = (algorithm) =>
      evaluate(corpusFiles(), dropping(percent / 100, seed), { algorithm, settings: { fail_fast } });
    const [first, second] = [await run(1), await run(2)];
    expect([first.status, first.findings[0].certainty]).toEqual(['fail', 'proven_bad']);
    expect(specified(second.summary)).toEqual(specified(first.summary));
    expect(second.findings).toHaveLength(first.findings.length);
    for (const finding of second.findings) {
      expect(finding).toMatchObject({ certainty: 'unmeasured', remedy: 'retry', waivable: false });
    }
  });
  return fc.assert(property, { seed: 4, numRuns: 30 });
});

it('what the answers prove stays proven beside cases with no answer', async () => {
  const { findings } = await evaluate(corpusFiles(), dropping(0.1, 0, blindTo('de-DE')));
  expect(findings[0]).toMatchObject({ subject: 'de:de-DE', check: 'malicious_recall', certainty: 'proven_bad' });
  expect(findings.find(({ check }) => check === 'classifier_errors')).toMatchObject({
    certainty: 'unmeasured',
    message: expect.stringContaining('http_503'),
  });
});

it("a reply that cannot be read is the candidate's failure, which no retry clears", async () => {
  const { findings } = await evaluate(corpusFiles(), (prompt) =>
    prompt.includes('de-DE') ? 'maybe' : rightVerdict(prompt),
  );
  expect(findings[0]).toMatchObject({ check: 'classifier_errors', certainty: 'proven_bad', remedy: 'new_candidate' });
});
