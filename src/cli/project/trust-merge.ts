import type { Revocation, Trust } from '../../../schemas/trust.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { hasPassed, timeOf } from '../../time.ts';

/**
 * What should be in force, given the deployment's trust file and the folder's. The one signed later wins, but no
 * revocation or retirement in the other is lost. The result is one of the two if that will do, and else a new revision.
 */
export function mergeTrust(served: Trust, saved: Trust, now: number): Trust {
  const order = Date.parse(saved.issued_at) - Date.parse(served.issued_at) || saved.revision - served.revision;
  const [newer, older] = order > 0 ? [saved, served] : [served, saved];
  const known = new Set(newer.revocations.map(targetOf));
  const merged: Trust = {
    ...newer,
    keys: newer.keys.map((key) => {
      const same = older.keys.find(({ role, public_key }) => role === key.role && public_key === key.public_key);
      return same?.retired_at && !key.retired_at ? same : key;
    }),
    revocations: [...newer.revocations, ...older.revocations.filter((each) => !known.has(targetOf(each)))],
    // A deployment takes no expired file, and would go on answering from the older one.
    not_after: newer === saved && hasPassed(saved.not_after, now) ? served.not_after : newer.not_after,
  };
  const isAccepted = newer === served || saved.revision > served.revision;
  if (isAccepted && fingerprint(merged) === fingerprint(newer)) return newer;
  return { ...merged, revision: Math.max(served.revision, saved.revision) + 1, issued_at: timeOf(now) };
}

function targetOf(revocation: Revocation): string {
  return fingerprint({ ...revocation, reason: undefined });
}
