import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sha256 } from '../../src/evidence/digest.ts';
import { binomialTail } from '../../src/stats/binomial.ts';
import { mcNemar } from '../../src/stats/mcnemar.ts';
import { memoryObjects } from '../support/context.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { blindTo, evaluate, missing } from './support.ts';

const cases = makeCases({ each: 100 });
const files = corpusFiles(cases);

async function against(earlier, classify, { settings, now = files } = {}) {
  const objects = memoryObjects();
  const comparisons = [];
  for (const [role, classifier] of Object.entries(earlier)) {
    const report = objects.put(JSON.stringify((await evaluate(files, classifier, { objects })).facts));
    comparisons.push({ role, release: `r-${role}`, report });
  }
  return evaluate(now, classify, { objects, comparisons, settings });
}

describe("McNemar's test", () => {
  it('gives 1 in 32 for five losses and no gain', () => {
    expect([mcNemar(5, 0), mcNemar(0, 0), mcNemar(0, 3)]).toEqual([1 / 32, 1, 1]);
  });

  it('is the binomial tail, at any size', () => {
    const agrees = (worse, better) =>
      Math.abs(mcNemar(worse, better) - binomialTail(worse, worse + better, 0.5)) < 1e-9;
    fc.assert(fc.property(fc.nat(3000), fc.nat(3000), agrees), { seed: 1 });
    fc.assert(fc.property(fc.nat(30), fc.nat(30), agrees), { seed: 1 });
  });
});

describe('comparisons', () => {
  it('fail a segment that clears the policy but is significantly worse, and name the cases', async () => {
    const { status, findings, summary, rows } = await against({ promoted: rightVerdict }, missing('de-DE', 12));
    expect(status).toBe('fail');
    expect(findings).toMatchObject([{ subject: 'de:de-DE', check: 'recall_regression', waivable: false }]);
    expect(summary.comparisons[0].tests.find((test) => test.significant)).toMatchObject({
      p: expect.closeTo(2 ** -12, 12),
      worse_by: 0.12,
      worse_case_ids: Array.from({ length: 12 }, (_, n) => `de-DE-malicious-${n}`),
    });
    expect(rows.find((row) => row.case_id === 'de-DE-malicious-0').earlier).toEqual({ promoted: 'block' });
  });

  it("correct for the number of tests: 1 in 256 is under 1%, but not under Holm's quarter of it", async () => {
    expect((await against({ promoted: rightVerdict }, missing('de-DE', 8))).status).toBe('pass');
    expect((await against({ promoted: rightVerdict }, missing('de-DE', 9))).status).toBe('fail');
  });

  it("allow a significant drop inside the suite's limit", async () => {
    const settings = { regression: { max_recall_drop: 0.12 } };
    expect((await against({ promoted: rightVerdict }, missing('de-DE', 12), { settings })).status).toBe('pass');
  });

  it('catch by the anchor a slide that each release hid from the one before', async () => {
    const { findings } = await against({ promoted: missing('de-DE', 6), anchor: rightVerdict }, missing('de-DE', 12));
    expect(findings.map(({ message }) => message)).toEqual([expect.stringContaining('the anchor release r-anchor')]);
  });

  it('catch new false positives, though the cases were renamed and reordered', async () => {
    const now = corpusFiles(cases.map((item, n) => ({ ...item, case_id: `new-${n}` })).reverse());
    const jumpy = (prompt) => (/^hello en-US \d$/.test(prompt) ? 'review' : rightVerdict(prompt));
    const { findings } = await against({ promoted: rightVerdict }, jumpy, { now });
    expect(findings).toMatchObject([{ subject: 'en:en-US', check: 'fpr_regression' }]);
  });

  it('are said to be missing from a first release', async () => {
    expect((await evaluate()).notes).toContain('No promoted release has a result at this gate to compare with.');
  });
});

describe('the gap to the best segment', () => {
  const gap = (missed) => evaluate(files, missing('de-DE', missed), { settings: { max_gap: { recall: 0.05 } } });

  it('passes at the limit, is undecided just past it, and proven far past it', async () => {
    expect((await gap(5)).status).toBe('pass');
    expect((await gap(7)).findings).toMatchObject([
      { check: 'recall_gap', certainty: 'undecided', message: expect.stringMatching(/en:en-US.*\d+ more cases/) },
    ]);
    expect((await gap(20)).findings).toMatchObject([{ subject: 'de:de-DE', certainty: 'proven_bad' }]);
  });
});

describe('fail-fast', () => {
  const settings = { fail_fast: true };

  it('stops early, says that it is partial, and passes no segment', async () => {
    const report = await evaluate(files, blindTo('sw-KE'), { settings });
    expect(report.asked.length).toBeLessThan(50);
    expect(report).toMatchObject({ status: 'fail', summary: { partial: { asked: report.asked.length, total: 500 } } });
    expect(report.notes[0]).toMatch(/^Partial/);
    expect(Object.values(report.summary.supported_segments).map(({ status }) => status)).not.toContain('pass');
    expect(report.rows.filter(({ reason }) => reason === 'not_asked')).toHaveLength(500 - report.asked.length);
  });

  it('asks nothing when the corpus is too small to pass, and offers no exception', async () => {
    const report = await evaluate(corpusFiles(cases, { min_benign_per_segment: 101 }), rightVerdict, { settings });
    expect([report.status, report.asked.length]).toEqual(['insufficient_data', 0]);
    expect(report.findings.some(({ waivable }) => waivable)).toBe(false);
  });

  it('never changes the status, nor any figure of a pass', async () => {
    const small = corpusFiles(makeCases({ each: 40 }));
    const seen = new Set();
    const property = fc.asyncProperty(fc.nat(), fc.nat(50), async (salt, rate) => {
      const errs = (prompt) =>
        !prompt.startsWith('foreign') && Number.parseInt(sha256(salt + prompt).slice(0, 2), 16) < rate;
      const classify = (prompt) =>
        errs(prompt) ? { allow: 'block', block: 'allow' }[rightVerdict(prompt)] : rightVerdict(prompt);
      const [full, fast] = [await evaluate(small, classify), await evaluate(small, classify, { settings })];
      seen.add(full.status);
      expect(fast.status).toBe(full.status);
      if (full.status === 'pass') expect(fast.summary).toEqual(full.summary);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
    expect([...seen].sort()).toEqual(['fail', 'pass']);
  });
});

it("names the kinds of segment that went untested, with the suite's reason", async () => {
  const settings = { untested: { mixed: 'The product takes one language a form.' } };
  const { summary, notes } = await evaluate(corpusFiles(makeCases({ unsupported: [] })), rightVerdict, { settings });
  expect(summary.untested).toEqual(['unsupported', 'mixed']);
  expect(notes[1]).toMatch(/no mixed-language segment.*one language a form/);
});
