import type { Digest } from '../../schemas/common.ts';
import { Envelope, Statement } from '../../schemas/envelope.ts';
import type { Trust } from '../../schemas/trust.ts';
import { jsonBytes, parseJson } from '../files/json.ts';
import { demand, validate } from '../problem.ts';
import { hasPassed } from '../time.ts';
import { sha256, untagged } from './digest.ts';
import { findSigner, payloadOf, signEnvelope } from './dsse.ts';
import { type Format, type Issued, TRUST } from './formats.ts';
import { keyId, type PublicKey, type SigningKey } from './keys.ts';
import type { Objects } from './objects.ts';
import { checkRoles, revocationOf } from './trust.ts';

const IN_TOTO = 'application/vnd.in-toto+json';

/** A statement whose signature has been checked, or has just been made. */
export interface Signed<Body> {
  body: Body;
  envelope: Envelope;
  /** The digest that it is stored under. */
  object: Digest;
  key: string;
}

/** Signs the content as it is given, without the defaults that reading it adds. */
export function sign<Body extends Issued>(format: Format<Body>, content: Body, key: SigningKey): Signed<Body> {
  const body = validate(format.schema, content, `the ${format.name}`);
  const subject = format.subject?.(body);
  const statement = subject && {
    _type: Statement.shape._type.value,
    subject: [{ name: body.project, digest: { sha256: untagged(subject) } }],
    predicateType: typeOf(format, body),
    predicate: content,
  };
  const envelope = signEnvelope(statement ? IN_TOTO : typeOf(format, body), jsonBytes(statement || content), key);
  return { body, envelope, object: sha256(jsonBytes(envelope)), key: keyId(key.publicKey) };
}

export function openTrust(envelope: Envelope, root: PublicKey, project?: string): Signed<Trust> {
  const trust = openWith(TRUST, envelope, [root], 'the root key');
  checkProject(TRUST, trust.body, project ?? trust.body.project);
  checkRoles(trust.body);
  return trust;
}

/**
 * Checks that a key in the format's role signed this for the trust file's project, and that neither is revoked.
 * With `receivedAt` the key must be in use then; without, when the statement says that it was made.
 */
export function open<Body extends Issued>(
  format: Format<Body>,
  envelope: Envelope,
  trust: Trust,
  receivedAt?: number,
): Signed<Body> {
  const holders = trust.keys.filter(({ role }) => role === format.role);
  const publicKeys = holders.map(({ public_key }) => public_key);
  const signed = openWith(format, envelope, publicKeys, `a trusted ${format.role} key`);
  checkProject(format, signed.body, trust.project);

  const revocation = revocationOf(trust, 'key', signed.key) ?? revocationOf(trust, 'object', signed.object);
  demand(!revocation, `the ${format.name} cannot be used: ${revocation}`, 'forbidden');
  const retired = holders.find(({ public_key }) => keyId(public_key) === signed.key)?.retired_at;
  const signedAt = Math.max(Date.parse(signed.body.issued_at), receivedAt ?? 0);
  demand(!retired || !hasPassed(retired, signedAt), `the ${format.name} is signed by the retired key ${signed.key}`);
  return signed;
}

/** What a statement says, whoever signed it. Only for one whose digest is already vouched for. */
export function peek<Body extends Issued>(format: Format<Body>, envelope: Envelope): Body {
  const what = `the ${format.name}`;
  const payload = parseJson(payloadOf(envelope), what);
  const statement = envelope.payloadType === IN_TOTO ? validate(Statement, payload, what) : undefined;
  const type = statement?.predicateType ?? envelope.payloadType;
  const version = /^(?:urn:lockgate:[\w-]+:|application\/vnd\.lockgate\.[\w-]+\.)v(\d+)/.exec(type)?.[1];
  // A later Lockgate may read it, so this is no proof that anything is wrong.
  demand(!version || Number(version) === format.version, `${what} has the unknown format ${type}`, 'unavailable');

  const body = validate(format.schema, statement ? statement.predicate : payload, what);
  demand(type === typeOf(format, body), `${what} has the type ${type}, not ${typeOf(format, body)}`);
  const subject = statement && `sha256:${statement.subject[0].digest.sha256}`;
  demand(subject === format.subject?.(body), `the subject of ${what} is not its candidate's digest`);
  return body;
}

export function parseEnvelope(bytes: Uint8Array, what: string): Envelope {
  return validate(Envelope, parseJson(bytes, what), what);
}

export async function readEnvelope(objects: Pick<Objects, 'read'>, object: Digest): Promise<Envelope> {
  return parseEnvelope(await objects.read(object), `object ${object}`);
}

function openWith<Body extends Issued>(
  format: Format<Body>,
  envelope: Envelope,
  keys: PublicKey[],
  whose: string,
): Signed<Body> {
  const found = findSigner(envelope, keys);
  demand(found, `the ${format.name} has no valid signature by ${whose}`);
  const { signer, plain } = found;
  return { body: peek(format, plain), envelope: plain, object: sha256(jsonBytes(plain)), key: keyId(signer) };
}

function typeOf<Body extends Issued>(format: Format<Body>, body: Body): string {
  const name = format.typeName?.(body) ?? format.name;
  return format.subject
    ? `urn:lockgate:${name}:v${format.version}`
    : `application/vnd.lockgate.${name}.v${format.version}+json`;
}

function checkProject({ name }: { name: string }, body: Issued, project: string): void {
  demand(body.project === project, `the ${name} belongs to the project ${body.project}, not ${project}`);
}
