import { createPublicKey, generateKeyPairSync, randomBytes } from 'node:crypto';
import { Role, Scope, type Token, type Trust } from '../../../schemas/trust.ts';
import { sha256 } from '../../evidence/digest.ts';
import { TRUST } from '../../evidence/formats.ts';
import { type SigningKey, signingKey } from '../../evidence/keys.ts';
import { type Signed, sign } from '../../evidence/signed.ts';
import { later, timeOf } from '../../time.ts';
import type { LocalSetup } from '../local/workers.ts';

export const TRUST_LIFETIME = '365d';

export type KeyName = Role | 'root';
export const KEY_NAMES: KeyName[] = ['root', ...Role.options];

const FIRST_SCOPES = {
  admin: Scope.options.filter((scope) => scope !== 'verify'),
  ci: ['gate', 'read', 'release', 'promote', 'push'],
  gate: ['gate'],
  verifier: ['verify'],
} satisfies Record<string, Scope[]>;
type TokenName = keyof typeof FIRST_SCOPES;
export const TOKEN_NAMES = Object.keys(FIRST_SCOPES) as TokenName[];

/** All that a new project starts with: a private key in PEM for each role, and its first tokens. */
export interface Identity {
  keys: Record<KeyName, string>;
  tokens: Record<TokenName, string>;
}

export function newKey(): string {
  return generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' }) as string;
}

export function publicPem(pem: string): string {
  return createPublicKey(pem).export({ format: 'pem', type: 'spki' }) as string;
}

/** The prefix lets secret scanners recognise a token. */
export function newToken(): string {
  return `lockgate_${randomBytes(32).toString('base64url')}`;
}

export function newIdentity(): Identity {
  return {
    keys: Object.fromEntries(KEY_NAMES.map((name) => [name, newKey()])) as Identity['keys'],
    tokens: Object.fromEntries(TOKEN_NAMES.map((name) => [name, newToken()])) as Identity['tokens'],
  };
}

export function keyOf({ keys }: Identity, name: KeyName): SigningKey {
  return signingKey(keys[name], `the ${name} key`);
}

export function firstTrust(project: string, identity: Identity, changes: Partial<Trust> = {}): Signed<Trust> {
  const issued_at = timeOf(Date.now());
  const token = (name: TokenName): Token => ({
    name,
    sha256: sha256(identity.tokens[name]),
    scopes: FIRST_SCOPES[name],
  });
  const trust: Trust = {
    project,
    revision: 1,
    issued_at,
    not_after: later(issued_at, TRUST_LIFETIME),
    drill: false,
    keys: Role.options.map((role) => ({ role, public_key: keyOf(identity, role).publicKey })),
    tokens: TOKEN_NAMES.map(token),
    credentials: [],
    revocations: [],
    ...changes,
  };
  return sign(TRUST, trust, keyOf(identity, 'root'));
}

/** What both Workers need to serve this identity's projects. */
export function setupOf({ keys, tokens }: Identity): LocalSetup {
  const verifier = { key: keys.verifier, token: tokens.verifier };
  return { root: publicPem(keys.root), evaluatorKey: keys.evaluator, verifier };
}
