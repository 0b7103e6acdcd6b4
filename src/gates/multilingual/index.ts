import type { Digest } from '../../../schemas/common.ts';
import type { MultilingualSettings } from '../../../schemas/gates/multilingual.ts';
import type { Report } from '../../../schemas/report.ts';
import { jsonBytes } from '../../files/json.ts';
import { SPECIFIED_REQUEST } from '../../protocols/classifier/protocol.ts';
import { headerOf } from '../../protocols/version.ts';
import type { Gate, GateContext } from '../gate.ts';
import { classifierOf, versionProbe } from './classifier.ts';
import { earlierVerdicts } from './comparison.ts';
import { openCorpus } from './corpus.ts';
import { type Asked, askUntilHopeless } from './fail-fast.ts';
import { parsePolicy } from './policy.ts';
import { countPage, type PageCounts, reportOn } from './report.ts';
import { resultOf } from './results.ts';
import type { MultilingualRun } from './run.ts';
import { measureStreams, type StreamResults } from './stream/index.ts';
import type { MultilingualSummary } from './summary.ts';

/** AIDEFEND AID-H-036: a prompt safety classifier must hold its bounds in every language and locale. */
export const multilingualGate: Gate<MultilingualSettings, MultilingualSummary> = {
  algorithm: 2,
  evaluate,
  casesFile: 'corpus',
  measures: ['candidate', 'stream'],
  identifiedBy: 'version',
  comparedWith: 'release',
  caveats: ({ accept_unversioned }) => (accept_unversioned ? [{ code: 'unversioned' }] : []),
  requestForm: ({ classifier, stream }) => [
    classifier?.request ?? SPECIFIED_REQUEST,
    stream?.events?.request,
    // Replies that were stored without the version's header would name none, and so be asked again.
    ...[classifier?.version, stream?.events?.version].flatMap((source) => headerOf(source) ?? []),
  ],
  replyForm: ({ accept_unversioned, classifier, stream }) => [
    accept_unversioned,
    classifier?.version,
    stream?.events?.version,
    stream?.events?.format,
  ],
  versionProbe,
};

async function evaluate(settings: MultilingualSettings, context: GateContext): Promise<Report<MultilingualSummary>> {
  const run = await prepare(settings, context);
  const { stream, endpoints } = settings;
  const asked = await (settings.fail_fast ? askUntilHopeless(run, Boolean(stream)) : askAll(run));
  const streams = stream && !asked.atBest ? await measureStreams(run, stream, endpoints) : undefined;
  const pages = await score(run, asked, streams);

  const comparisons = [...new Map(context.comparisons.map((each) => [each.role, each])).values()];
  const terms = { ...run, settings, comparisons, stopped: asked.atBest };
  return { ...reportOn(pages, terms), results: pages.map((page) => page.results), derived: [] };
}

async function prepare(settings: MultilingualSettings, context: GateContext): Promise<MultilingualRun> {
  const { files } = settings;
  const { version } = context.candidate;
  const policy = parsePolicy(await context.objects.read(files.policy));
  return {
    context,
    policy,
    classifier: classifierOf(settings, policy, version),
    corpus: await openCorpus(files.corpus, policy, context),
    provenance: {
      generated_at: context.startedAt,
      classifier_version: version,
      case_set_sha256: files.corpus,
      policy_sha256: files.policy,
    },
  };
}

async function askAll({ context, corpus, classifier }: MultilingualRun): Promise<Asked> {
  const pages = corpus.pages.map((page) => async () => (await page()).map(classifier.call));
  return { readings: await context.ask(classifier.round('cases', pages)) };
}

/** Writes a page of results for each page of the corpus, and counts it. */
async function score(
  { context, corpus, classifier }: MultilingualRun,
  { readings }: Asked,
  streams: StreamResults | undefined,
): Promise<(PageCounts & { results: Digest })[]> {
  const earlier = await earlierVerdicts(context);
  const pages = [];
  for (const [number, page] of corpus.pages.entries()) {
    const scored = await context.step(`score-${number}`, async () => {
      const streamed = streams?.(number);
      const results = (await page()).map((item, position) => {
        const result = resultOf(item, readings.get(classifier.key(item.prompt_sha256)));
        result.earlier = earlier(item.prompt_sha256);
        result.stream = streamed?.(item, position, result.observed_verdict);
        return result;
      });
      return { ...countPage(results, context.algorithm), results: await context.keep(jsonBytes(results)) };
    });
    pages.push(scored);
  }
  return pages;
}
