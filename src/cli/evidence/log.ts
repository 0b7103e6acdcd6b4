import type { Entry } from '../../../schemas/log.ts';
import { EMPTY_LOG, extendLog } from '../../evidence/chain.ts';
import { demand } from '../../problem.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { trustInForce } from '../project/trust-file.ts';
import { describeException } from '../releases/describe.ts';
import { answer } from '../terminal.ts';

export async function logCommand(flags: ProjectFlags & { extends?: string }): Promise<void> {
  const home = await Home.open(flags);
  const client = await home.client();
  const trust = (await trustInForce(home, client)).body;
  const entries: Entry[] = [];
  let head = EMPTY_LOG;
  for (let more = true; more; ) {
    const page = await client.call('getLog', { query: { after: head.size } });
    const checked = extendLog(head, page, trust);
    entries.push(...checked.entries);
    [head, more] = [checked.head, page.more && checked.entries.length > 0];
  }

  const seen = flags.extends;
  const continues = seen === undefined || seen === head.hash || entries.some(({ previous }) => previous === seen);
  demand(continues, `the log never had the head ${seen}: it was rewritten, or is another project's`);
  const lines = entries.map((entry) => `${entry.seq}  ${entry.at}  ${entry.type}  ${describeEntry(entry)}`);
  const verdict = `The chain of ${head.size} entries holds, and ends in the signed head ${head.hash}.`;
  answer(flags, { entries, head }, [...lines, verdict].join('\n'));
}

function describeEntry(entry: Entry): string {
  switch (entry.type) {
    case 'trust':
    case 'suite':
      return `revision ${entry.revision}`;
    case 'revocation':
      return `${entry.revocation.kind} ${entry.revocation.id} (${entry.revocation.reason})`;
    case 'release':
      return `${entry.release}, version ${entry.candidate.version}, ${entry.digest}`;
    case 'attempt':
      return `${entry.release} at ${entry.gate}`;
    case 'record':
      return `attempt ${entry.attempt}: ${entry.outcome.status}`;
    case 'decision':
      return `${entry.release}: ${entry.state}`;
    case 'exception':
      return describeException(entry.exception);
    case 'alert':
      return entry.message;
    default:
      return ['release', 'gate', 'object'].flatMap((field) => Reflect.get(entry, field) ?? []).join(' ');
  }
}
