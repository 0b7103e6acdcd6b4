import { sign, verify } from 'node:crypto';
import * as ed25519 from '@noble/ed25519';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newKey } from '../src/cli/project/identity.ts';
import { isSignedBy, signingKey } from '../src/evidence/keys.ts';

const pem = newKey();
const key = signingKey(pem, 'a key');

test('a signature is the one that OpenSSL makes, and holds under both, and under neither once a bit is flipped', () => {
  const holds = fc.property(fc.uint8Array(), fc.nat(511), (message, bit) => {
    const signature = key.sign(message);
    expect(Buffer.from(signature)).toEqual(sign(null, message, pem));
    const both = () => [isSignedBy(key.publicKey, signature, message), verify(null, message, pem, signature)];
    expect(both()).toEqual([true, true]);
    signature[bit >> 3] ^= 1 << (bit & 7);
    expect(both()).toEqual([false, false]);
  });
  fc.assert(holds, { seed: 1, numRuns: 30 });
});

test('a signature has no second spelling', () => {
  const message = Buffer.from('suite');
  const signature = Buffer.from(key.sign(message));
  const scalar = BigInt(`0x${Buffer.from(signature.subarray(32)).reverse().toString('hex')}`);
  const shifted = Buffer.from((scalar + ed25519.Point.CURVE().n).toString(16).padStart(64, '0'), 'hex').reverse();
  expect(isSignedBy(key.publicKey, Buffer.concat([signature.subarray(0, 32), shifted]), message)).toBe(false);
});

test('no point of small order is a key, though it would verify a signature of any message', () => {
  const { Point } = ed25519;
  const generator = Point.fromHex('c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a');
  const signature = Buffer.concat([Point.ZERO.toBytes(), Buffer.alloc(32)]);
  for (let multiple = 1n; multiple <= 8n; multiple++) {
    const bytes = Buffer.from(generator.multiply(multiple).toBytes());
    expect(ed25519.verify(signature, Buffer.from('anything'), bytes, { zip215: true })).toBe(true);
    expect(isSignedBy(bytes.toString('base64'), signature, Buffer.from('anything'))).toBe(false);
  }
});
