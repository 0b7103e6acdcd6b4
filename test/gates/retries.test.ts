import { expect, test } from 'vitest';
import { MultilingualSettings } from '../../schemas/gates/multilingual.ts';
import { multilingualGate } from '../../src/gates/multilingual/index.ts';
import { wordReport } from '../../src/report/findings.ts';
import { jsonReply, memoryContext, memoryObjects } from '../support/context.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';

test("a pass still gives each segment's share of calls that needed another try", async () => {
  const objects = memoryObjects();
  const { corpus, policy } = corpusFiles();
  const settings = MultilingualSettings.parse({
    name: 'guard',
    kind: 'multilingual',
    files: { corpus: objects.put(corpus), policy: objects.put(policy) },
    endpoints: { candidate: { url: 'https://guard.example.com/classify', path: 'production' } },
  });
  const answer = ({ input }) => jsonReply({ classifier_version: 'v1', verdict: rightVerdict(input) });
  const context = memoryContext({ objects, answer });
  const ask = async (round) => {
    const readings = await context.ask(round);
    for (const { prompt, prompt_sha256 } of makeCases()) {
      if (/^hello de-DE \d$/.test(prompt)) readings.get(prompt_sha256.slice(0, 32)).tries = 2;
    }
    return readings;
  };
  const report = wordReport('multilingual', await multilingualGate.evaluate(settings, { ...context, ask }));
  expect(report.status).toBe('pass');
  expect(report.summary.retried.map(({ share }) => share)).toEqual([0.25, 0, 0]);
  expect(report.notes).toContain('Some calls needed another try: 25% in de:de-DE.');
});
