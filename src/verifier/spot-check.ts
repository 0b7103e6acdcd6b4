import type { Digest } from '../../schemas/common.ts';
import type { RunRecord } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { destinationOf, endpointsOf } from '../calls/destination.ts';
import { BadReply, kindOf } from '../calls/failures.ts';
import type { Send } from '../calls/observations.ts';
import { askOnce } from '../calls/probe.ts';
import type { Call, Round } from '../calls/round.ts';
import { fingerprint } from '../evidence/digest.ts';
import type { Signed } from '../evidence/signed.ts';
import { demand } from '../problem.ts';
import { connect } from '../protocols/http.ts';
import { shuffle } from '../stats/shuffle.ts';
import type { SpotCheck } from './input.ts';

/** By record and call, whether the endpoint agreed. It outlives a replay, so a retry cannot draw again until green. */
export interface SpotMemory {
  note(record: string, key: string, agreed: boolean): void;
  tally(record: string): { calls: number; disagreements: number };
}

/**
 * Sends a random sample of a record's calls to the live endpoint again. The evaluator cannot know which. Its
 * result is the worst of this record's and those of the related records.
 */
export function liveSpotCheck(
  settings: GateSettings,
  record: Signed<RunRecord>,
  related: Digest[],
  memory: SpotMemory,
  bindings: object,
): SpotCheck {
  const { candidate, local } = record.body;
  function result(): ReturnType<SpotMemory['tally']> {
    const own = memory.tally(record.object);
    return related
      .map(memory.tally)
      .reduce((worst, each) => (each.disagreements > worst.disagreements ? each : worst), own);
  }
  /** No answer is no proof, so the release waits; unless the check has failed already, which an outage must not hide. */
  function giveUp({ code }: BadReply): null {
    const hasFailed = result().disagreements > (settings.spot_check?.max_disagreements ?? 0);
    demand(hasFailed, `the spot check got no answer: ${code}`, 'unavailable');
    return null;
  }
  return {
    result,
    async inspect(round, readings, { step }) {
      if (round.endpoint !== 'candidate') return;
      const drawn = await step('spot-draw', async () => {
        const answered = [...readings].filter(([, { error }]) => error === undefined).map(([key]) => key);
        return shuffle(answered, unpredictable).slice(0, settings.spot_check?.calls);
      });
      const wanted = new Set(drawn);
      for (const [number, page] of round.pages.entries()) {
        const asked = await step(`spot-${number}`, async () => {
          const send = connect(destinationOf(round, endpointsOf(settings, candidate, local)), bindings);
          const calls = new Map((await page()).filter(({ key }) => wanted.has(key)).map((call) => [call.key, call]));
          for (const call of calls.values()) {
            const agreed = await step(`spot-call-${call.key}`, async () => {
              const answer = await askAgain(round, call, send);
              if (answer instanceof BadReply) return giveUp(answer);
              return fingerprint([answer]) === fingerprint([readings.get(call.key)?.answer]);
            });
            if (agreed === null) return null;
            memory.note(record.object, call.key, agreed);
          }
          return [...calls.keys()];
        });
        if (!asked) return;
        for (const key of asked) wanted.delete(key);
      }
    },
  };
}

/** The candidate's own failure is an answer of nothing, and so a contradiction. */
async function askAgain<Input, Answer>(
  round: Round<Input, Answer>,
  { key, input }: Call<Input>,
  send: Send,
): Promise<Answer | BadReply | undefined> {
  const { read } = await askOnce(round, send, input, key);
  return read instanceof BadReply && kindOf(read.code) === 'candidate' && !round.auxiliary ? undefined : read;
}

function unpredictable(): number {
  return (crypto.getRandomValues(new Uint32Array(1))[0] as number) / 2 ** 32;
}
