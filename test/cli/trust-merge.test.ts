import fc from 'fast-check';
import { expect, test } from 'vitest';
import { firstTrust, newIdentity } from '../../src/cli/project/identity.ts';
import { mergeTrust } from '../../src/cli/project/trust-merge.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { checkSuccessor } from '../../src/evidence/trust.ts';
import { timeOf } from '../../src/time.ts';

const NOW = 100;
const first = firstTrust('guard', newIdentity()).body;
const trusts = fc
  .record({
    revision: fc.integer({ min: 1, max: 4 }),
    at: fc.nat(3),
    expired: fc.boolean(),
    revoked: fc.subarray(['a', 'b', 'c']),
    retired: fc.subarray(first.keys),
    tokens: fc.subarray(first.tokens),
  })
  .map(({ revision, at, expired, revoked, retired, tokens }) => ({
    ...{ ...first, revision, tokens, issued_at: timeOf(at), not_after: timeOf(expired ? NOW - 1 : NOW + 1) },
    keys: first.keys.map((key) => (retired.includes(key) ? { ...key, retired_at: timeOf(0) } : key)),
    revocations: revoked.map((reason) => ({ kind: 'object', id: sha256(reason), reason })),
  }));
const ended = ({ keys, revocations }) => [
  ...keys.filter((key) => key.retired_at).map((key) => key.role),
  ...revocations.map(({ reason }) => reason),
];

test('a merge loses no revocation or retirement, follows the later file, is accepted, and settles', () => {
  const holds = (served, kept) => {
    const merged = mergeTrust(served, kept, NOW);
    expect(new Set(ended(merged))).toEqual(new Set([...ended(served), ...ended(kept)]));
    if (served.issued_at !== kept.issued_at) {
      expect(merged.tokens).toEqual((served.issued_at > kept.issued_at ? served : kept).tokens);
    }
    if (merged !== served) checkSuccessor(served, merged);
    if (Date.parse(served.not_after) > NOW) expect(Date.parse(merged.not_after)).toBeGreaterThan(NOW);
    for (const either of [served, kept]) expect(mergeTrust(merged, either, NOW)).toEqual(merged);
  };
  fc.assert(fc.property(trusts, trusts, holds), { seed: 1, numRuns: 500 });
});
