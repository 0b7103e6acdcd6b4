import type { GoldenSummary, PromptResult, Sample } from '../../../schemas/gates/golden-report.ts';
import type { WordedReport } from '../../../schemas/report.ts';
import type { Objects } from '../../evidence/objects.ts';
import { isAnswered, isPass } from '../../gates/golden/sampling.ts';
import { readStored } from '../../gates/reports.ts';
import { groupBy } from '../../lists.ts';
import { byCodePoint } from '../../text/order.ts';
import { spaced } from '../../text/words.ts';
import { Quote, Withheld } from '../parts/text.tsx';
import type { Html, ResultListing } from '../view.ts';
import { count } from '../words.ts';

const MOST_ANSWERS = 3;

export const failedPrompts: ResultListing<GoldenSummary, PromptResult> = {
  title: 'Prompts with a failed sample',
  columns: ['prompt_id', 'segment', 'passed_before', 'passed_now', 'drift'],
  includes: ({ passed }) => !passed,
  cells: ({ id, segment, baseline, anchor, passes, samples, drift }) => ({
    prompt_id: id,
    segment: segment ?? '',
    passed_before: shareOf(baseline),
    passed_now: shareOf({ passes, of: samples.length }),
    passed_in_anchor: shareOf(anchor),
    drift: drift ? Number(drift.distance.toFixed(3)) : '',
  }),
  textCells: ({ prompt, baseline, samples }) => ({
    prompt,
    baseline_answer: baseline?.examples[0]?.text ?? '',
    failed_answer: samples.filter(isAnswered).find(isFailed)?.text ?? '',
  }),
  withoutText: ({ prompt: _, samples, baseline, ...result }) => ({
    ...result,
    samples: samples.map(withoutAnswer),
    baseline: baseline && { ...baseline, examples: baseline.examples.map(withoutAnswer) },
  }),
  facets: ({ summary }) => ({ segment: summary.comparisons[0]?.segments.map(({ segment }) => segment) ?? [] }),
  Detail,
};

/** Reads only the pages that hold these prompts. */
export async function readPrompts(
  ids: string[],
  { summary, results }: WordedReport<GoldenSummary>,
  objects: Objects,
): Promise<Map<string, PromptResult>> {
  const pageOf = (id: string): number => summary.first_ids.findLastIndex((first) => byCodePoint(first, id) <= 0);
  const found = new Map<string, PromptResult>();
  for (const page of new Set(ids.flatMap((id) => results[pageOf(id)] ?? []))) {
    for (const result of await readStored<PromptResult[]>(objects, page)) {
      if (ids.includes(result.id)) found.set(result.id, result);
    }
  }
  return found;
}

function Detail({ result, withText }: { result: PromptResult; withText?: boolean }): Html {
  const { prompt, baseline, samples, assertions } = result;
  const describe = (sample: Sample): string => {
    if (!isAnswered(sample)) return `${sample.stands ? '✕ Failed' : 'No answer'}: ${sample.error}`;
    const failed = sample.failed.map((at) => `${assertions[at]?.critical ? 'critical ' : ''}${assertions[at]?.type}`);
    const ending = sample.ending === 'complete' ? '' : `, ${spaced(sample.ending)}`;
    const otherwise = sample.timed_out ? '✕ Timed out before' : '✓ Passed';
    return `${failed.length > 0 ? `✕ Failed ${failed.join(', ')}` : otherwise}${ending}`;
  };
  const answerOf = (sample: Sample, times?: number): Html => (
    <>
      <p class={`outcome ${isFailed(sample) ? 'bad' : 'good'}`}>
        {describe(sample)} {times && <span class="muted">· {count(times, 'sample')}</span>}
      </p>
      {withText && isAnswered(sample) && <Quote text={sample.text} />}
    </>
  );
  const keyOf = (sample: Sample): string => describe(sample) + (withText && isAnswered(sample) ? sample.text : '');
  const alike = (some: Sample[]): [Sample, ...Sample[]][] => [...groupBy(some, keyOf).values()] as [Sample][];
  const now = alike(samples).sort((a, b) => Number(isFailed(b[0])) - Number(isFailed(a[0])) || b.length - a.length);
  return (
    <>
      {withText ? <Quote text={prompt} /> : <Withheld />}
      <div class="sides">
        <div>
          <b>Baseline</b>
          {alike(baseline?.examples ?? [])
            .slice(0, MOST_ANSWERS)
            .map(([sample]) => answerOf(sample))}
          {!baseline && <p class="muted">There is none.</p>}
        </div>
        <div>
          <b>Candidate</b>
          {now.slice(0, MOST_ANSWERS).map((group) => answerOf(group[0], group.length))}
          {now.length > MOST_ANSWERS && <p class="muted">And {count(now.length - MOST_ANSWERS, 'other answer')}.</p>}
        </div>
      </div>
    </>
  );
}

function withoutAnswer(sample: Sample): object {
  return { ...sample, text: undefined };
}

function isFailed(sample: Sample): boolean {
  return !isPass(sample);
}

function shareOf(counts: PromptResult['anchor']): string {
  return typeof counts?.passes === 'number' ? `${counts.passes} of ${counts.of}` : '';
}
