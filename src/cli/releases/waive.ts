import { Name } from '../../../schemas/common.ts';
import type { Exception } from '../../../schemas/exception.ts';
import type { ReleaseStatus } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { EXCEPTION, LOG_HEAD } from '../../evidence/formats.ts';
import { peek, sign } from '../../evidence/signed.ts';
import { demand, validate } from '../../problem.ts';
import { isWaivable } from '../../releases/remedy.ts';
import { firstFew } from '../../text/words.ts';
import { later, timeOf } from '../../time.ts';
import { Home } from '../project/home.ts';
import type { WaitFlags } from './commands.ts';
import { showOutcome } from './release.ts';

interface WaiveFlags extends WaitFlags {
  gate?: string;
  segment?: string[];
  freshStart?: boolean;
  reason: string;
  for: string;
}

/** Signs an exception, and evaluates the release again under it. */
export async function waiveCommand(id: string, flags: WaiveFlags): Promise<void> {
  demand(!flags.segment !== !flags.freshStart, 'give either --segment or --fresh-start');
  const home = await Home.open(flags);
  const [key, client] = [await home.key('risk'), await home.client()];
  const status = await client.call('getRelease', { id });
  demand(status.stage === 'decided', `${id} has no decision yet; wait for it, or cancel the release`);

  const gate = validate(Name, flags.gate ?? onlyBlockedGate(status), '--gate');
  const issued_at = timeOf(Date.now());
  const { project, digest } = status;
  const common = { project, digest, gate, reason: flags.reason, issued_at, not_after: later(issued_at, flags.for) };
  const exception: Exception = flags.segment
    ? { ...common, kind: 'waiver', segments: await waivable(client, id, gate, flags.segment) }
    : { ...common, kind: 'fresh_start', through: await logSize(client) };
  await client.call('postException', { body: sign(EXCEPTION, exception, key).envelope });
  await showOutcome(client, await client.call('retry', { id }), flags);
}

function onlyBlockedGate({ gates }: ReleaseStatus): string {
  const blocked = gates.length === 1 ? gates : gates.filter(({ outcome }) => outcome?.status !== 'pass');
  demand(blocked[0] && blocked.length === 1, `say which gate with --gate: ${gates.map(({ name }) => name).join(', ')}`);
  return blocked[0].name;
}

/** The verifier would ignore a waiver that covers nothing; refusing it here says why. */
async function waivable(client: Client, id: string, gate: string, segments: string[]): Promise<string[]> {
  const { findings } = await client.call('getReport', { id, query: { gate } });
  const subjects = [...new Set(findings.filter(isWaivable).map(({ subject }) => subject))];
  for (const segment of segments) {
    const unwaivable = findings.find((finding) => finding.subject === segment && !isWaivable(finding));
    demand(!unwaivable, `${segment} cannot be waived, because this is no mere lack of cases: ${unwaivable?.message}`);
    demand(subjects.includes(segment), `${segment} is not short of data; these are: ${firstFew(subjects) || 'none'}`);
  }
  return segments;
}

async function logSize(client: Client): Promise<number> {
  const { head } = await client.call('getLog', { query: { after: Number.MAX_SAFE_INTEGER } });
  return peek(LOG_HEAD, head).size;
}
