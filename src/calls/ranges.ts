import { jsonBytes } from '../files/json.ts';
import { demand } from '../problem.ts';
import { shuffle } from '../stats/shuffle.ts';
import { toText } from '../text/utf8.ts';
import type { Workspace } from '../workflow/workspace.ts';
import { FETCHES_A_LANE, type PlannedRequest } from './lanes.ts';
import type { Call, Round } from './round.ts';

const MOST_REQUESTS = 1000;
const MOST_CHARACTERS = 2 ** 19;
/** Quoted in a range, a request may double in size, and a call between objects carries 32 MiB. */
const MOST_REQUEST_BYTES = 2 ** 23;

/**
 * Cuts the calls that a round lacks into ranges of requests, in an order that tells the endpoint nothing. A corpus may
 * not fit in memory, so each page is first dealt into piles by key, and each pile is then shuffled by itself.
 * `keep` gets each pile's ranges, and gets them anew if that step is repeated.
 */
export async function cutRanges<Input, Answer>(
  round: Round<Input, Answer>,
  lacks: (key: string) => boolean,
  lanes: number,
  { step, scratch }: Workspace,
  keep: (pile: number, ranges: PlannedRequest[][]) => void,
): Promise<void> {
  const piles = round.pages.length;
  let calls = 0;
  for (const [number, page] of round.pages.entries()) {
    calls += await step(`deal-${number}`, async () => {
      const wanted = (await page()).filter(({ key }) => lacks(key));
      const dealt: Call<Input>[][] = Array.from({ length: piles }, () => []);
      for (const call of wanted) dealt[Number.parseInt(call.key.slice(-8), 16) % piles]?.push(call);
      for (const [pile, some] of dealt.entries())
        if (some.length) scratch.set(`pile-${pile}-${number}`, jsonBytes(some));
      return wanted.length;
    });
  }

  const total = Math.ceil(calls / (round.batch ?? 1));
  for (let pile = 0, left = total; calls > 0 && pile < piles; pile++) {
    left -= await step(`cut-${pile}`, async () => {
      const dealt = round.pages.flatMap((_, number): Call<Input>[] => {
        const bytes = scratch.get(`pile-${pile}-${number}`);
        return bytes ? JSON.parse(toText(bytes, 'a pile of calls')) : [];
      });
      const requests = requestsFor(round, shuffle([...new Map(dealt.map((call) => [call.key, call])).values()]));
      keep(pile, taper(requests, left, total, lanes));
      return requests.length;
    });
  }
}

function requestsFor<Input, Answer>(
  { batch = 1, request }: Round<Input, Answer>,
  calls: Call<Input>[],
): PlannedRequest[] {
  const requests: PlannedRequest[] = [];
  for (let at = 0; at < calls.length; at += batch) {
    const some = calls.slice(at, at + batch);
    const body = request(some.map(({ input }) => input));
    demand(Buffer.byteLength(body) <= MOST_REQUEST_BYTES, 'a request is over 8 MiB; use a smaller batch', 'too_large');
    requests.push([some.map(({ key }) => key), body]);
  }
  return requests;
}

/** Ranges start large, to save R2 writes, and shrink towards the end, so that all lanes finish together. */
function taper(requests: PlannedRequest[], left: number, total: number, lanes: number): PlannedRequest[][] {
  const fewest = Math.max(FETCHES_A_LANE, total / 500);
  const ranges: PlannedRequest[][] = [];
  let room = 0;
  let characters = 0;
  for (const [at, request] of requests.entries()) {
    if (room < 1 || characters + request[1].length > MOST_CHARACTERS) {
      ranges.push([]);
      room = Math.min(MOST_REQUESTS, Math.max(fewest, (left - at) / (1.5 * lanes)));
      characters = 0;
    }
    ranges.at(-1)?.push(request);
    room--;
    characters += request[1].length;
  }
  return ranges;
}
