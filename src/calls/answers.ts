import type { Digest } from '../../schemas/common.ts';
import type { Chunk, Observation } from '../../schemas/observation.ts';
import type { Objects } from '../evidence/objects.ts';
import { demand } from '../problem.ts';
import type { Workspace } from '../workflow/workspace.ts';
import { BadReply, type FailureCode, kindOf } from './failures.ts';
import { interpret, readChunk } from './observations.ts';
import { PROBE_KEY, type Reading, type Round } from './round.ts';

const STEP_BYTES = 4 * 2 ** 20;
const STEP_CHUNKS = 200;
const READS_AT_ONCE = 4;
const NEVER = Number.MAX_SAFE_INTEGER;
/** A reply that came just in time may have been noted a little later. */
const TIMING_SLACK_MS = 500;
/** The reading of a call that a stopped run never made. It is in no chunk, and gets into no stored report. */
export const NOT_ASKED = { chunk: '', error: 'connection' } as const;

/** One call's observation, boiled down to what a gate keeps of it. */
interface Observed<Answer> {
  key: string;
  answer?: Answer;
  error?: FailureCode;
  tries?: number;
  /** It was an answer under an earlier attempt's limits, so it is not asked for again. */
  pastLimit?: true;
  /** For a timeout or a filter's reply, which do not show that the model was there: when it ended. */
  anonymousAt?: number;
}

interface ObservedChunk<Answer> {
  chunk: Digest;
  oldest: number;
  heardAt: number;
  calls: Observed<Answer>[];
}

interface AnswerSources {
  algorithm: number;
  objects: Objects;
  workspace: Workspace;
  /** The chunks of earlier attempts, oldest attempt first. */
  inherited: Chunk[];
  /** `heardAt` of the earlier rounds at this endpoint. */
  heardAt?: number;
}

/** A round's keys, and what the evidence so far says of each. */
export class Answers<Input, Answer> {
  readonly #readings = new Map<string, Reading<Answer> | undefined>();
  readonly #timedOut = new Set<string>();
  #heardAt: number;
  /** The times of the oldest observations that count: from earlier attempts, and from this one. */
  readonly oldest = { inherited: Number.POSITIVE_INFINITY, own: Number.POSITIVE_INFINITY };

  private constructor(
    private readonly round: Round<Input, Answer>,
    private readonly sources: AnswerSources,
  ) {
    this.#heardAt = sources.heardAt ?? NEVER;
  }

  /** Starts from what earlier attempts were told. The first answer to a key stands, or the candidate's first failure. */
  static async inherited<Input, Answer>(
    round: Round<Input, Answer>,
    sources: AnswerSources,
  ): Promise<Answers<Input, Answer>> {
    const found = new Answers(round, sources);
    for (const [number, page] of round.pages.entries()) {
      const keys = await sources.workspace.step(`keys-${number}`, async () => (await page()).map(({ key }) => key));
      for (const key of keys) found.#readings.set(key, undefined);
    }
    const sameEndpoint = sources.inherited.filter(({ endpoint }) => endpoint === round.endpoint);
    for await (const { chunk, oldest, calls } of found.#read('inherited', sameEndpoint)) {
      for (const call of calls) {
        const reading = found.#readingOf(chunk, call);
        if (found.#isCountedTimeout(call)) found.#timedOut.add(call.key);
        else if (found.lacks(call.key) && !isOpen(reading)) found.#readings.set(call.key, reading);
        else continue;
        found.oldest.inherited = Math.min(found.oldest.inherited, oldest);
      }
    }
    return found;
  }

  /** When the first request was sent that the model itself answered, as the right version. */
  get heardAt(): number | undefined {
    return this.#heardAt === NEVER ? undefined : this.#heardAt;
  }

  lacks(key: string): boolean {
    return this.#readings.has(key) && !this.#readings.get(key);
  }

  requestsLacking(): number {
    return Math.ceil([...this.#readings.values()].filter((reading) => !reading).length / (this.round.batch ?? 1));
  }

  /** Adds this attempt's own chunks, which must hold exactly one observation for every key that lacks an answer. */
  async reconcile(own: Chunk[], stopped = false): Promise<Map<string, Reading<Answer>>> {
    const { name, endpoint } = this.round;
    const chunks = own.filter(({ round }) => round === name);
    const misfiled = chunks.find((chunk) => chunk.endpoint !== endpoint);
    demand(!misfiled, `chunk ${misfiled?.sha256} is not from the ${endpoint} endpoint`);

    for await (const { chunk, oldest, calls } of this.#read('own', chunks)) {
      for (const call of calls) {
        const { key } = call;
        demand(this.lacks(key), `chunk ${chunk} holds an observation of ${key}, which is doubled or was never asked`);
        this.#readings.set(key, this.#readingOf(chunk, call));
      }
      if (calls.length > 0) this.oldest.own = Math.min(this.oldest.own, oldest);
    }
    for (const [key, reading] of this.#readings) {
      demand(reading || stopped, `the call ${key} of the round ${name} has no observation`);
      if (!reading) this.#readings.set(key, NOT_ASKED);
      else if (this.#timedOut.has(key)) reading.timedOut = true;
    }
    return this.#readings as Map<string, Reading<Answer>>;
  }

  #readingOf(chunk: Digest, call: Observed<Answer>): Reading<Answer> {
    const { answer, error, tries } = call;
    // Under algorithm 1 a filter's reply always counted, and no failure did.
    const isStrict = this.sources.algorithm > 1;
    if (!error && isStrict && this.#isTooEarly(call)) return { chunk, tries, error: 'no_version' };
    if (!error) return { chunk, tries, answer: answer as Answer };
    const stands = isStrict && !this.round.auxiliary && (call.pastLimit || kindOf(error) === 'candidate');
    return stands ? { chunk, tries, error, stands } : { chunk, tries, error };
  }

  #isCountedTimeout(call: Observed<Answer>): boolean {
    const counts = this.sources.algorithm > 1 && this.round.timeoutsCount === true;
    return counts && call.error === 'timeout' && !call.pastLimit && !this.#isTooEarly(call);
  }

  #isTooEarly({ anonymousAt = NEVER }: Observed<Answer>): boolean {
    return anonymousAt < this.#heardAt;
  }

  /** Reads every chunk before it gives the first, since `heardAt` rests on them all. */
  async *#read(whose: 'own' | 'inherited', chunks: Chunk[]): AsyncIterable<ObservedChunk<Answer>> {
    const { step } = this.sources.workspace;
    const readers = inSteps(chunks).map(
      (group, number) => () =>
        step(`read-${whose}-${number}`, async () => {
          const observed: ObservedChunk<Answer>[] = [];
          for (let at = 0; at < group.length; at += READS_AT_ONCE) {
            const some = group.slice(at, at + READS_AT_ONCE);
            observed.push(...(await Promise.all(some.map(({ sha256 }) => this.#readChunk(sha256, whose === 'own')))));
          }
          return observed;
        }),
    );
    const hear = (observed: ObservedChunk<Answer>[]): void => {
      this.#heardAt = Math.min(this.#heardAt, ...observed.map(({ heardAt }) => heardAt));
    };
    // Only these rounds have anonymous observations, and the others need not load their steps twice.
    if (this.round.isFromFilter || this.round.timeoutsCount) for (const read of readers) hear(await read());
    for (const read of readers) {
      const observed = await read();
      hear(observed);
      yield* observed;
    }
  }

  async #readChunk(chunk: Digest, own: boolean): Promise<ObservedChunk<Answer>> {
    const observed: ObservedChunk<Answer> = { chunk, oldest: NEVER, heardAt: NEVER, calls: [] };
    for (const observation of await readChunk(this.sources.objects, chunk)) {
      const isProbe = observation.calls[0] === PROBE_KEY && Boolean(this.round.isFromFilter);
      // The gate knows how to read only what it asks now. A stray key of this attempt's own is refused by the caller.
      const asked = isProbe || observation.calls.some((key) => this.#readings.has(key));
      if (!asked && !own) continue;
      const calls = this.#observe(observation, asked);
      if (calls.some(({ error, anonymousAt }) => !error && anonymousAt === undefined))
        observed.heardAt = Math.min(observed.heardAt, observation.at);
      if (isProbe) continue;
      observed.oldest = Math.min(observed.oldest, observation.at);
      const error = own ? undefined : this.#limitPassedBy(observation);
      observed.calls.push(
        ...calls.map((call) => (error && !call.error ? { key: call.key, error, pastLimit: true as const } : call)),
      );
    }
    return observed;
  }

  /** Or a limit that is eased for one attempt would be as good as met ever after. */
  #limitPassedBy({ ms, result }: Observation): FailureCode | undefined {
    const { auxiliary, timeoutMs, maxReplyBytes, keepIf } = this.round;
    if (this.sources.algorithm === 1 || auxiliary || typeof result === 'string') return undefined;
    if (ms > timeoutMs + TIMING_SLACK_MS) return 'timeout';
    // A packed stream is held to this cap as it is stored.
    return !keepIf && Buffer.byteLength(result.body) > maxReplyBytes ? 'too_large' : undefined;
  }

  #observe(observation: Observation, asked: boolean): Observed<Answer>[] {
    const { calls, at, ms, earlier_tries } = observation;
    const read = asked ? interpret(this.round, observation, this.sources.algorithm) : new BadReply('never_asked');
    const tries = earlier_tries && earlier_tries.length + 1;
    return calls.map((key, position) => {
      if (read instanceof BadReply)
        return { key, tries, error: read.code, anonymousAt: read.code === 'timeout' ? at + ms : undefined };
      const answer = read[position] as Answer;
      return { key, tries, answer, anonymousAt: this.round.isFromFilter?.(answer) ? at + ms : undefined };
    });
  }
}

/** Whether a retry may ask the call again. */
export function isOpen({ error, stands }: Reading<unknown>): boolean {
  return error !== undefined && !stands;
}

function inSteps(chunks: Chunk[]): Chunk[][] {
  const groups: Chunk[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const chunk of chunks) {
    if (bytes + chunk.bytes > STEP_BYTES || groups.at(-1)?.length === STEP_CHUNKS) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)?.push(chunk);
    bytes += chunk.bytes;
  }
  return groups;
}
