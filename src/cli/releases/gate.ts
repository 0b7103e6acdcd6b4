import { milliseconds } from '../../../schemas/common.ts';
import type { GateAnswer } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { isRefusal } from '../../problem.ts';
import { backoff, sleep } from '../../time.ts';
import { exitWith } from '../exit.ts';
import { connect } from '../project/home.ts';
import { answer, warn } from '../terminal.ts';
import type { WaitFlags } from './commands.ts';
import { describeAnswer } from './describe.ts';

/** A pipeline may ask a moment before the webhook that submits its release has arrived. */
const UNKNOWN_GRACE_MS = 30_000;
const LONGEST_PAUSE_MS = 2000;

export async function gateCommand(id: string, flags: WaitFlags & { digest?: string }): Promise<void> {
  const end = Date.now() + (flags.wait ? milliseconds(flags.timeout) : 0);
  const settled = await settledAnswer(await connect(flags), id, flags.digest, end);
  answer(flags, settled, describeAnswer(settled));
  exitWith(settled.state);
}

/** Asks only the gate route, since a token with just the gate scope may ask no other. */
async function settledAnswer(client: Client, id: string, digest: string | undefined, end: number): Promise<GateAnswer> {
  const graceEnd = Math.min(end, Date.now() + UNKNOWN_GRACE_MS);
  let printed = '';
  for (let asked = 1; ; asked++) {
    const current = await client.gate(id, digest).catch((error) => {
      if (!isRefusal(error, 'not_found') || Date.now() >= graceEnd) throw error;
    });
    if (current && (current.state !== 'pending' || Date.now() >= end)) return current;
    const reasons = current?.reasons.join('; ') ?? '';
    if (reasons !== printed) warn(`${id} is pending: ${reasons}`);
    printed = reasons;
    await sleep(Math.min(backoff(asked, 100, LONGEST_PAUSE_MS), end - Date.now()));
  }
}
