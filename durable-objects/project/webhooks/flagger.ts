import type { GateAnswer } from '../../../schemas/release.ts';
import type { FlaggerHook } from '../../../schemas/webhooks.ts';
import { fingerprint } from '../../../src/evidence/digest.ts';
import { Problem } from '../../../src/problem.ts';
import type { Ledger } from '../ledger.ts';
import type { Services } from '../services.ts';

/** The gate's answer, for the spec that the canary has now. With `shipped`, a refusal of that spec leaves an alert. */
export function answerFlagger(
  { ledger, answers }: Services,
  hook: FlaggerHook,
  now: number,
  shipped: boolean,
): GateAnswer {
  const { release, digest } = hook.metadata;
  const answer = answers.gate(release, now, digest);
  if (answer.state !== 'approved') return answer;
  const refusal = refusalOfSpec(ledger, hook);
  if (!refusal) return answer;
  if (shipped) ledger.alertOnce(release, `${release} was reported as shipped, but ${refusal.message}`, now);
  throw refusal;
}

/**
 * A canary's metadata is static: whoever changes the workload and forgets it would ship on the last release's
 * approval. So a release approves one spec of a canary: the last that its metadata named, or else the first that asked.
 */
function refusalOfSpec({ kv }: Ledger, { namespace, name, checksum, metadata }: FlaggerHook): Problem | undefined {
  if (metadata.checksum === 'any') return undefined;
  const unsent = 'this Flagger sends no checksum, so stale metadata would go unnoticed; set metadata.checksum to "any"';
  if (!checksum) return new Problem('invalid', unsent);

  const key = `canary/${fingerprint([namespace, name, metadata.release])}`;
  const approved = metadata.checksum ?? kv.get<string>(key) ?? checksum;
  if (kv.get(key) !== approved) kv.put(key, approved);
  if (checksum === approved) return undefined;
  const stale = `${metadata.release} approves the spec ${approved} of ${namespace}/${name}, and this is ${checksum}`;
  const mend = `name the new release in the metadata or, if the candidate is unchanged, set metadata.checksum to "${checksum}"`;
  return new Problem('conflict', `${stale}; ${mend}`);
}
