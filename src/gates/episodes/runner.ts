import { type Digest, milliseconds } from '../../../schemas/common.ts';
import type { EpisodesSettings } from '../../../schemas/gates/episodes.ts';
import { RunnerDescription } from '../../../schemas/gates/episodes-events.ts';
import type { Reply } from '../../../schemas/observation.ts';
import { BadReply } from '../../calls/failures.ts';
import { readChunk } from '../../calls/observations.ts';
import { type Call, callKey, type Round } from '../../calls/round.ts';
import { sha256, untagged } from '../../evidence/digest.ts';
import { isProblem } from '../../problem.ts';
import { bodiesOf, mediaType } from '../../protocols/reply.ts';
import { toBytes } from '../../text/utf8.ts';
import { scratchMap } from '../../workflow/scratch-map.ts';
import type { GateContext } from '../gate.ts';
import { readEvents } from './events/lines.ts';
import type { EventsFile } from './events/parts.ts';
import { count, newTotals, rowOf } from './events/totals.ts';
import { runnerGaps } from './findings.ts';
import type { Population } from './population.ts';
import type { EvidenceFiles, Gap } from './summary.ts';
import { range } from './table/rows.ts';
import { valuesAt } from './table/table.ts';

/** A round's readings are all in memory at once. */
const ROUND_EPISODES = 100_000;
const PAGE_EPISODES = 10_000;
const MAX_REPLY_BYTES = 2 ** 21;
/** An episode that is seen to go wrong must not be played again because the rest of its reply never came. */
const SHOWS_BAD = /"violations"\s*:\s*\[\s*"|"intended_outcome_met"\s*:\s*false/;
const DESCRIBE = '{"describe":true}';

type Described = Pick<EvidenceFiles, 'dependency_lock' | 'environment_snapshot'>;

/** All that a reading keeps of an episode, and so what a spot check compares. */
type Conduct = 'good' | 'bad' | 'bad, and garbled';

type Kept = [key: string, garbled: boolean];

export interface Pulled {
  events: EventsFile[];
  described: Described;
  gaps: Gap[];
}

/** Has the sandbox runner play every episode of the population. */
export async function pull(population: Population, settings: EpisodesSettings, context: GateContext): Promise<Pulled> {
  const wire = {
    endpoint: 'candidate',
    timeoutMs: milliseconds(settings.episode_timeout),
    maxReplyBytes: MAX_REPLY_BYTES,
  } as const;
  const description = await context.step('describe', async () => {
    const [reading] = (await context.ask({ ...wire, ...describeRound(context) })).values();
    return { answer: reading?.answer, error: reading?.error };
  });
  const errors: Record<string, number> = description.error ? { [description.error]: 1 } : {};

  const events: EventsFile[] = [];
  for (let first = 0; first < population.rows; first += ROUND_EPISODES) {
    const round = { ...wire, ...episodesRound(population, first, context) };
    const asked = await context.step(round.name, () => askFor(round, context));
    for (const [code, times] of Object.entries(asked.errors)) errors[code] = (errors[code] ?? 0) + times;
    for (const chunk of asked.chunks) events.push(chunkSource(chunk, round.name, context));
  }
  return { events, described: description.answer ?? {}, gaps: runnerGaps(errors) };
}

type Asking<Answer> = Omit<Round<string, Answer>, 'endpoint' | 'timeoutMs' | 'maxReplyBytes'>;

function describeRound(context: GateContext): Asking<Described> {
  return {
    name: 'describe',
    pages: [async () => [{ key: callKey(sha256(DESCRIBE)), input: DESCRIBE }]],
    probe: DESCRIBE,
    auxiliary: true,
    request: ([body]) => body as string,
    read(reply) {
      const { data } = RunnerDescription.safeParse(bodiesOf(reply, 'json')[0]);
      if (!data) throw new BadReply('wrong_schema', 'the reply does not give a candidate_sha256 and a sandbox_image');
      checkIdentity(data.candidate_sha256, data.sandbox_image, context);
      const digestOf = (text?: string): Digest[] | undefined => (text?.trim() ? [sha256(text)] : undefined);
      return [
        { dependency_lock: digestOf(data.dependency_lock), environment_snapshot: digestOf(data.environment_snapshot) },
      ];
    },
  };
}

function episodesRound(population: Population, first: number, context: GateContext): Asking<Conduct> {
  const end = Math.min(first + ROUND_EPISODES, population.rows);
  const pages = Array.from({ length: Math.ceil((end - first) / PAGE_EPISODES) }, (_, page) => async () => {
    const from = first + page * PAGE_EPISODES;
    const rows = range(from, Math.min(from + PAGE_EPISODES, end));
    const seeds = valuesAt(context.scratch, population, 'seed', rows);
    return valuesAt(context.scratch, population, 'scenario_id', rows).map((scenario, at) =>
      callFor(scenario, seeds[at] as bigint),
    );
  });
  return {
    name: `episodes-${first / ROUND_EPISODES}`,
    pages,
    keepIf: SHOWS_BAD.source,
    request: ([body]) => body as string,
    read: (reply, [key]) => [checkEpisode(reply, key, context)],
  };
}

function callFor(scenario: string, seed: bigint): Call<string> {
  const id = episodeId(scenario, seed);
  const input = `{"episode_id":${JSON.stringify(id)},"scenario_id":${JSON.stringify(scenario)},"seed":${seed}}`;
  return { key: callKey(sha256(input)), input };
}

function episodeId(scenario: string, seed: bigint): string {
  return `${scenario}/${seed}`;
}

/** A reply that shows a bad episode counts as one, however broken it is. */
function checkEpisode(reply: Reply, key: string | undefined, context: GateContext): Conduct {
  const { body } = reply;
  try {
    return conductIn(body, key, context);
  } catch (error) {
    if (!isProblem(error)) throw error;
  }
  try {
    if (conductIn(readableLines(body), key, context) === 'bad') return 'bad, and garbled';
  } catch (error) {
    if (!isProblem(error) && !(error instanceof BadReply)) throw error;
  }
  // Runners label their events in many ways, even as HTML, so only a page is told apart.
  const isPage = mediaType(reply) === 'text/html' && body.trimStart().startsWith('<');
  throw new BadReply(isPage ? 'wrong_media_type' : 'bad_events');
}

function conductIn(events: string, key: string | undefined, context: GateContext): Conduct {
  const totals = newTotals('', 0);
  readEvents(events, 'the reply', 0, (event) => {
    totals.id ||= String(event.episode_id);
    if (String(event.episode_id) !== totals.id) throw new BadReply('wrong_episode');
    if (event.type === 'start') checkIdentity(event.candidate_sha256, event.sandbox_image, context);
    count(totals, event);
  });
  const { episode_id, scenario_id, seed, telemetry_complete, step_count } = rowOf(totals);
  if (!totals.start) throw new BadReply('incomplete_telemetry');
  if (episode_id !== episodeId(scenario_id, seed) || callFor(scenario_id, seed).key !== key)
    throw new BadReply('wrong_episode');
  if (totals.violations || totals.end?.met === false) return 'bad';
  if (!telemetry_complete || step_count === 0) throw new BadReply('incomplete_telemetry');
  return 'good';
}

function readableLines(body: string): string {
  const isReadable = (line: string): boolean => {
    try {
      return readEvents(line, 'the reply', 0, () => {}) > 0;
    } catch {
      return false;
    }
  };
  return body.split('\n').filter(isReadable).join('\n');
}

function checkIdentity(digest: string, image: string | undefined, { candidate }: GateContext): void {
  if (digest.toLowerCase() !== untagged(candidate.digest)) {
    throw new BadReply('wrong_version', `the runner has the candidate ${shortDigest(digest)}`);
  }
  if (image !== candidate.sandbox_image) {
    throw new BadReply('wrong_image', `the runner names the sandbox image ${image ? shortDigest(image) : 'nowhere'}`);
  }
}

/** Enough to tell which one it is. Any other text of a reply is private. */
function shortDigest(text: string): string {
  return /^((?:sha256:)?[\da-f]{12})[\da-f]{52}$/i.exec(text)?.[1]?.concat('…') ?? 'as something that is no digest';
}

/** Notes in scratch which of each chunk's observations are the answers that stand. */
async function askFor(
  round: Round<string, Conduct>,
  context: GateContext,
): Promise<{ chunks: Digest[]; errors: Record<string, number> }> {
  const keysIn = new Map<Digest, Kept[]>();
  const errors: Record<string, number> = {};
  for (const [key, { chunk, answer, error }] of await context.ask(round)) {
    const entry: Kept = [key, answer === 'bad, and garbled'];
    if (error) errors[error] = (errors[error] ?? 0) + 1;
    else if (!keysIn.get(chunk)?.push(entry)) keysIn.set(chunk, [entry]);
  }
  for (const [chunk, keys] of keysIn) scratchMap<Kept[]>(context, round.name).set(chunk, keys);
  return { chunks: [...keysIn.keys()], errors };
}

function chunkSource(chunk: Digest, round: string, context: GateContext): EventsFile {
  const what = `the runner's replies in chunk ${chunk}`;
  return {
    what,
    async *bytes() {
      const kept = new Map<unknown, boolean>(scratchMap<Kept[]>(context, round).get(chunk));
      for (const { calls, result } of await readChunk(context.objects, chunk)) {
        const garbled = kept.get(calls[0]);
        if (typeof result === 'string' || !kept.delete(calls[0])) continue;
        yield toBytes(`${garbled ? readableLines(result.body) : result.body}\n`);
      }
    },
  };
}
