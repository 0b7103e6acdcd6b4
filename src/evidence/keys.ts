import { createHash, createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { hashes, sign, verify } from '@noble/ed25519';
import { Problem } from '../problem.ts';
import { sha256 } from './digest.ts';

// A signed statement may be megabytes long, so the library hashes with the runtime's own SHA-512.
hashes.sha512 = (message) => new Uint8Array(createHash('sha512').update(message).digest());

/** The 32 bytes of an Ed25519 public key, in base64. */
export type PublicKey = string;

/** Signing and checking are synchronous, so that a Durable Object can check and write with no other event in between. */
export interface SigningKey {
  publicKey: PublicKey;
  sign(message: Uint8Array): Uint8Array;
}

export function keyId(publicKey: PublicKey): string {
  return sha256(Buffer.from(publicKey, 'base64')).slice(0, 16);
}

export function signingKey(pem: string, what: string): SigningKey {
  const key = loadKey(() => createPrivateKey(pem), `${what} is not an Ed25519 private key in PEM`);
  const seed = Buffer.from(key.export({ format: 'jwk' }).d ?? '', 'base64url');
  return { publicKey: bytesOf(key), sign: (message) => sign(message, seed) };
}

export function publicKeyOf(pem: string, what: string): PublicKey {
  return bytesOf(loadKey(() => createPublicKey(pem), `${what} is not an Ed25519 public key in PEM`));
}

/** Without ZIP 215's leniency, a point has one spelling, and a key of small order, for which anyone can sign, is refused. */
export function isSignedBy(publicKey: PublicKey, signature: Uint8Array, message: Uint8Array): boolean {
  const bytes = Buffer.from(publicKey, 'base64');
  return signature.length === 64 && bytes.length === 32 && verify(signature, message, bytes, { zip215: false });
}

function loadKey(load: () => KeyObject, refusal: string): KeyObject {
  try {
    const key = load();
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // The library's own message names ASN.1 internals.
  }
  throw new Problem('invalid', refusal);
}

function bytesOf(key: KeyObject): PublicKey {
  return Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url').toString('base64');
}
