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
import { Problem } from '../problem.ts';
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
  return {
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
              return fingerprint([await askAgain(round, call, send)]) === fingerprint([readings.get(call.key)?.answer]);
            });
            memory.note(record.object, call.key, agreed);
          }
          return [...calls.keys()];
        });
        for (const key of asked) wanted.delete(key);
      }
    },
    result() {
      const own = memory.tally(record.object);
      return related
        .map(memory.tally)
        .reduce((worst, each) => (each.disagreements > worst.disagreements ? each : worst), own);
    },
  };
}

async function askAgain<Input, Answer>(
  round: Round<Input, Answer>,
  { key, input }: Call<Input>,
  send: Send,
): Promise<Answer | undefined> {
  const { read } = await askOnce(round, send, input, key);
  if (!(read instanceof BadReply)) return read;
  if (kindOf(read.code) === 'candidate' && !round.auxiliary) return undefined;
  // No answer is no proof, so the release waits.
  throw new Problem('unavailable', `the spot check got no answer: ${read.code}`);
}

function unpredictable(): number {
  return (crypto.getRandomValues(new Uint32Array(1))[0] as number) / 2 ** 32;
}
