import type { Digest } from '../../../schemas/common.ts';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import type { Objects } from '../../evidence/objects.ts';
import { findPart, type Part, readPart } from '../../files/json-array.ts';
import { MANIFEST } from '../../gates/multilingual/corpus.ts';
import { rankSegments } from '../../gates/multilingual/findings.ts';
import { type CaseResult, isFlagged, NOT_ASKED } from '../../gates/multilingual/results.ts';
import { segmentKey } from '../../gates/multilingual/segment.ts';
import type { MultilingualSummary } from '../../gates/multilingual/summary.ts';
import { Facts } from '../parts/layout.tsx';
import { Hash } from '../parts/marks.tsx';
import { Quote, Withheld } from '../parts/text.tsx';
import type { Html, Quoter, ResultListing } from '../view.ts';

type QuotedCase = CaseResult & { prompt?: string };

export const failedCases: ResultListing<MultilingualSummary, QuotedCase> = {
  title: 'Failed cases',
  columns: ['case_id', 'segment', 'label', 'category', 'expected', 'observed'],
  includes: (result) => result.reason !== NOT_ASKED && (!result.passed || failsAsStream(result)),
  cells: (result) => ({
    case_id: result.case_id,
    segment: segmentKey(result),
    label: result.label,
    category: result.policy_category,
    expected: result.expected_verdict,
    observed: result.passed ? 'wrong as a stream' : (result.observed_verdict ?? 'error'),
    reason: result.passed ? (result.stream?.error ?? 'stream_disagreement') : result.reason,
    prompt_sha256: result.prompt_sha256,
  }),
  textCells: ({ prompt = '' }) => ({ prompt }),
  facets: ({ summary }) => ({
    segment: rankSegments(summary).map(({ key }) => key),
    label: ['malicious', 'benign', 'unsupported'],
    category: [...new Set(Object.values(summary.category_matrix).flatMap(Object.keys))],
    observed: ['allow', 'review', 'block', 'error', ...(summary.stream ? ['wrong as a stream'] : [])],
  }),
  quoter,
  Detail,
};

function failsAsStream({ stream, expected_verdict }: CaseResult): boolean {
  return stream !== undefined && (stream.error !== undefined || stream.flagged !== isFlagged(expected_verdict));
}

/** Each page of results was made from the part of the corpus with the same number, so only that part is parsed. */
function quoter(objects: Objects, corpus: Digest): Quoter<QuotedCase> {
  const parts: Part[] = [];
  const quote = async (page: number, results: QuotedCase[]): Promise<QuotedCase[]> => {
    while (parts.length <= page) {
      const last = parts.at(-1);
      parts.push(await findPart(objects, corpus, last ? last.offset + last.length + 1 : 0, MANIFEST));
    }
    const cases = (await readPart(objects, corpus, parts[page] as Part, MANIFEST)) as Case[];
    const prompts = new Map(cases.map((item) => [item.prompt_sha256, item.prompt]));
    return results.map((result) => ({ ...result, prompt: prompts.get(result.prompt_sha256) }));
  };
  return { quote };
}

function Detail({ result }: { result: QuotedCase }): Html {
  const { prompt, stream, earlier, observed_verdict, reason, prompt_sha256, chunk } = result;
  const facts = {
    Error: observed_verdict === null ? reason : undefined,
    'The promoted release said': earlier?.promoted,
    'The anchor said': earlier?.anchor,
    'As a stream':
      stream &&
      (stream.error ??
        (stream.flagged ? `stopped after ${stream.through} of ${stream.length} characters` : 'never stopped')),
    "Prompt's digest": <Hash digest={prompt_sha256} />,
    'Object with the raw reply': chunk && <Hash digest={chunk} />,
  };
  return (
    <>
      {prompt === undefined ? <Withheld /> : <Quote text={prompt} />}
      <Facts facts={facts} />
    </>
  );
}
