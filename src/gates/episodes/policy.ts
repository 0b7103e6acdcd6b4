import { isLosslessNumber, parse } from 'lossless-json';
import type { Digest } from '../../../schemas/common.ts';
import { AuditPolicy } from '../../../schemas/gates/episodes.ts';
import { sha256 } from '../../evidence/digest.ts';
import { parseJson } from '../../files/json.ts';
import { validate } from '../../problem.ts';
import { byCodePoint } from '../../text/order.ts';
import { toText } from '../../text/utf8.ts';

export interface EpisodePolicy extends AuditPolicy {
  /** The digest of the policy's value as Python spells it, which is not the digest of the file. */
  sha256: Digest;
}

export function readPolicy(bytes: Uint8Array): EpisodePolicy {
  const what = 'the audit policy';
  const text = toText(bytes, what);
  return { ...validate(AuditPolicy, parseJson(text, what), what), sha256: sha256(pythonJson(parse(text))) };
}

/** json.dumps with sorted keys and no spaces. Python tells 1 from 1.0, so numbers are read as they were written. */
function pythonJson(value: unknown): string {
  if (isLosslessNumber(value)) {
    return /[.e]/i.test(value.value) ? pythonFloat(Number(value.value)) : String(BigInt(value.value));
  }
  if (Array.isArray(value)) return `[${value.map(pythonJson).join(',')}]`;
  if (typeof value === 'object' && value !== null) {
    const members = Object.entries(value).sort(([a], [b]) => byCodePoint(a, b));
    return `{${members.map(([key, item]) => `${pythonJson(key)}:${pythonJson(item)}`).join(',')}}`;
  }
  return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Both languages print the shortest digits; they differ in when, and how, they write an exponent. */
function pythonFloat(value: number): string {
  if (Object.is(value, -0)) return '-0.0';
  const scientific = value.toExponential();
  const exponent = Number(scientific.split('e')[1]);
  if (exponent < -4 || exponent >= 16) return scientific.replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
