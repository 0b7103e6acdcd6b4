import type { Envelope } from '../../schemas/envelope.ts';
import type { LogEvent } from '../../schemas/log.ts';
import type { Push } from '../../schemas/push.ts';
import { PUSH } from '../../src/evidence/formats.ts';
import { open, peek, readEnvelope, type Signed } from '../../src/evidence/signed.ts';
import { checkDates } from '../../src/releases/admission.ts';
import { admitPush, type PushIntake } from '../../src/releases/pushes.ts';
import { readHistory } from '../../src/releases/selection.ts';
import { bucketOf, type Env } from '../env.ts';
import type { Ledger } from './ledger.ts';
import { type Intake, isLogged } from './statements.ts';

/** How to take in this push. The log does not name a push's files, so the digest's earlier pushes are read first. */
export async function pushIntake(envelope: Envelope, ledger: Ledger, env: Env): Promise<Intake<Push>> {
  const { digest } = open(PUSH, envelope, ledger.trust.body, Date.now()).body;
  const bucket = bucketOf(env, ledger.project);
  const earlierFiles: PushIntake['earlierFiles'] = new Map();
  for (const { object } of readHistory(ledger.log, digest).pushes) {
    earlierFiles.set(object, peek(PUSH, await readEnvelope(bucket, object)).files);
  }
  const entryOf = (push: Signed<Push>, now: number): LogEvent | undefined => {
    const [history, suite, trust] = [readHistory(ledger.log, digest), ledger.currentSuite(), ledger.trust.body];
    return admitPush(push, { history, suite, trust, earlierFiles, now });
  };
  return {
    format: PUSH,
    check(push, _ledger, _local, now) {
      if (isLogged(push, ledger)) return 'known';
      checkDates('push', push.body, now);
      return entryOf(push, now) ? 'new' : 'known';
    },
    files: ({ files }) => Object.values(files).flat(),
    commit: (push, _ledger, now) => void ledger.log.append(entryOf(push, now) as LogEvent, now),
  };
}
