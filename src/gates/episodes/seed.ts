import { isLosslessNumber, parse } from 'lossless-json';
import { demand } from '../../problem.ts';

/** A seed as the specification holds it: a signed 64-bit integer. */
export function toSeed(value: unknown, what: string): bigint {
  const digits = typeof value === 'string' && /^-?\d{1,19}$/.test(value);
  const seed = digits || Number.isSafeInteger(value) ? BigInt(value as string | number) : undefined;
  demand(seed !== undefined && BigInt.asIntN(64, seed) === seed, `${what}: seed must be a signed 64-bit integer`);
  return seed;
}

/** `value` as JSON.parse read it from `key` of `json`; or its exact digits, if it was too large for a double. */
export function unrounded(value: unknown, json: string, key: string): unknown {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return value;
  const exact = (parse(json) as Record<string, unknown>)[key];
  return isLosslessNumber(exact) ? exact.value : value;
}
