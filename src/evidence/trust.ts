import type { Digest } from '../../schemas/common.ts';
import { type Revocation, Role, type Scope, type Token, type Trust } from '../../schemas/trust.ts';
import { demand } from '../problem.ts';
import { hasPassed } from '../time.ts';
import { fingerprint } from './digest.ts';
import { keyId, type PublicKey } from './keys.ts';

/** The revocation in words, if there is one. */
export function revocationOf(trust: Trust, kind: Revocation['kind'], id: string): string | undefined {
  const found = trust.revocations.find((revocation) => revocation.kind === kind && revocation.id === id);
  return found && `the ${kind} ${id} is revoked (${found.reason})`;
}

/** A revoked release takes its digest with it, or a new ID would bring the same candidate back. */
export function revocationOfRelease(trust: Trust, id: string, digest: string): string | undefined {
  const twin = trust.revocations.find((each) => each.kind === 'release' && each.digest === digest);
  return (
    revocationOf(trust, 'release', id) ??
    (twin && `its digest is that of the revoked release ${twin.id} (${twin.reason})`)
  );
}

const rolesByKey = new WeakMap<Trust, Set<string>>();

/** Why what this key once signed in this role no longer counts, if it does not. Retirement is no such reason. */
export function distrustOf(trust: Trust, role: Role, key: string): string | undefined {
  const held = rolesByKey.get(trust) ?? new Set(trust.keys.map((each) => `${each.role} ${keyId(each.public_key)}`));
  rolesByKey.set(trust, held);
  if (!held.has(`${role} ${key}`)) return `the ${role} key ${key} is not in the trust file`;
  return revocationOf(trust, 'key', key);
}

/** Why a key may sign nothing new in this role, if it may not. */
export function whyCannotSign(trust: Trust, role: Role, publicKey: PublicKey, now: number): string | undefined {
  const id = keyId(publicKey);
  const retired = trust.keys.find((key) => key.role === role && key.public_key === publicKey)?.retired_at;
  return distrustOf(trust, role, id) ?? (retired && hasPassed(retired, now) ? `${id} is retired` : undefined);
}

/** The roles in which nobody can sign: each of their keys is revoked or retired, or they have none. */
export function keylessRoles(trust: Trust, now: number): Role[] {
  const usable = trust.keys.filter(({ role, public_key }) => !whyCannotSign(trust, role, public_key, now));
  return Role.options.filter((role) => !usable.some((key) => key.role === role));
}

export function checkRoles({ keys }: Trust): void {
  const idsOf = (role: Role): string[] => keys.filter((key) => key.role === role).map((key) => keyId(key.public_key));
  const both = idsOf('evaluator').find((id) => idsOf('verifier').includes(id));
  demand(!both, `the key ${both} may not be both evaluator and verifier`);
}

/** Revisions only go up, and a revocation is for good: a stale copy of the file cannot bring anything back. */
export function checkSuccessor(current: Trust, next: Trust): void {
  const stale = `the trust file has revision ${next.revision}, but revision ${current.revision} is in force`;
  demand(next.revision > current.revision, stale, 'conflict');
  const gist = (revocation: Revocation): string => fingerprint({ ...revocation, reason: undefined });
  const kept = new Set(next.revocations.map(gist));
  const dropped = current.revocations.find((revocation) => !kept.has(gist(revocation)));
  demand(!dropped, `the trust file drops the revocation of the ${dropped?.kind} ${dropped?.id}`, 'conflict');
  demand(next.drill === current.drill, 'a project cannot change between drill and real', 'conflict');
}

export function authorise(trust: Trust | undefined, tokenHash: Digest, scopes: readonly Scope[], now: number): Token {
  const token = trust?.tokens.find(({ sha256 }) => sha256 === tokenHash);
  // An unknown project gets the same answer as an unknown token, so that names cannot be probed.
  demand(token, 'this project knows no such token', 'unauthenticated');
  const expired = token.not_after && hasPassed(token.not_after, now);
  demand(!expired, `the token ${token.name} expired at ${token.not_after}`, 'unauthenticated');
  const allowed = scopes.some((scope) => token.scopes.includes(scope));
  demand(allowed, `the token ${token.name} lacks the scope ${scopes.join(' or ')}`, 'forbidden');
  return token;
}
