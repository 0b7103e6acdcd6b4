import type { Digest } from '../../schemas/common.ts';
import type { EntryOf, LogEvent } from '../../schemas/log.ts';
import type { Push } from '../../schemas/push.ts';
import { fingerprint } from '../evidence/digest.ts';
import type { Signed } from '../evidence/signed.ts';
import { gateFor } from '../gates/index.ts';
import { demand } from '../problem.ts';
import { earliest, hasPassed, later } from '../time.ts';
import { countedAt, type Situation } from './evidence.ts';
import { applies, type LoadedSuite } from './suite.ts';

export interface PushIntake extends Pick<Situation, 'history' | 'trust' | 'now'> {
  suite: LoadedSuite;
  /** The files of the digest's earlier pushes, by the push's object. */
  earlierFiles: Map<Digest, Push['files']>;
}

/** A push's log entry; or nothing if it only repeats one that counts, as when a job is rerun. */
export function admitPush(push: Omit<Signed<Push>, 'envelope'>, intake: PushIntake): LogEvent | undefined {
  const { body, object, key } = push;
  const { digest, sandbox_image, issued_at, files } = body;
  const { history, suite, trust, earlierFiles, now } = intake;
  const gate = suite.gates.find(({ settings }) => settings.name === body.gate);
  demand(gate, `the suite has no gate ${body.gate}`);
  const { settings } = gate;
  demand(gateFor(settings.kind).awaitsPush && applies(settings), `the gate ${body.gate} takes no pushes`);
  const allowed = settings.sandbox_images?.includes(sandbox_image);
  demand(allowed, `the gate ${body.gate} does not allow the sandbox image ${sandbox_image}`);

  const candidate = { digest, version: '', sandbox_image };
  const { evidence } = countedAt({ history, candidate, gate, target: '', suite: suite.body, trust, now });
  const isSame = (other: Digest): boolean => fingerprint(earlierFiles.get(other) ?? {}) === fingerprint(files);
  if (evidence.some((each) => each.inherited && isSame(each.object))) return undefined;

  const since = firstDate(files, history.pushes, earlierFiles);
  const { freshness } = suite.body;
  const stale = `these events were pushed before, and keep their date of ${since}, which is over ${freshness} ago`;
  demand(!since || !hasPassed(later(since, freshness), now), `${stale}; play the episodes again`, 'conflict');
  const terms = { since, freshness, gates: gate.ofKind };
  return { type: 'push', digest, gate: body.gate, sandbox_image, issued_at, ...terms, object, key };
}

/** Bytes that were pushed before keep their first date, under any gate name or image. */
function firstDate(
  { events = [] }: Push['files'],
  earlier: EntryOf<'push'>[],
  earlierFiles: PushIntake['earlierFiles'],
): string | undefined {
  const own = new Set(events);
  const sharing = earlier.filter(({ object }) => earlierFiles.get(object)?.events?.some((file) => own.has(file)));
  const [first, ...others] = sharing.map(({ issued_at }) => issued_at);
  return first && earliest(first, ...others);
}
