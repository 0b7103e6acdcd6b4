import type { Observation, Reply } from '../../schemas/observation.ts';
import type { Destination } from '../calls/destination.ts';
import { BadReply } from '../calls/failures.ts';
import { pack, type Send, type Try } from '../calls/observations.ts';
import { demand, messageOf } from '../problem.ts';
import { readBody } from './body.ts';
import { type Redact, redactor } from './redact.ts';
import { bodiesOf, mediaType, wrongMediaType } from './reply.ts';
import { failureOfStatus, isFilterError, jsonOrText, overloadIn } from './server-error.ts';

/** Of a reply that carries no answer, this much is read, and this much is kept to show what went wrong. */
const ERROR_BODY = { bytes: 2 ** 19, characters: 1000 };
const HEADER_CHARACTERS = 300;
/** Saves parsing every reply twice. */
const MAY_REPORT_ERROR = /"error"(?!\s*:\s*(null|false))|^event: ?error/m;

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: false });

type UntimedTry = Omit<Try, 'at' | 'ms'>;

/** Looks up the destination's credentials among the Worker's bindings, and gives the function that sends to it. */
export function connect(destination: Destination, bindings: object): Send {
  const { endpoint, timeoutMs } = destination;
  const { headers, secrets } = headersFor(destination, bindings);
  const [inAnswer, inError] = [redactor(secrets, 'answer'), redactor(secrets, 'error')];
  const via = endpoint.binding ? (Reflect.get(bindings, endpoint.binding) as Fetcher | undefined) : globalThis;
  demand(typeof via?.fetch === 'function', `the Worker has no binding ${endpoint.binding}`, 'not_found');

  return async (body, abort = new AbortController()) => {
    const at = Date.now();
    // AbortSignal.timeout() would leave its timer pending after every success.
    const timer = setTimeout(() => abort.abort(), timeoutMs);
    const broken = (error: unknown): UntimedTry =>
      abort.signal.aborted ? lost('timeout', 'no whole reply came in time') : dropped(error);
    let received: UntimedTry;
    try {
      const init = { method: 'POST', headers, body, redirect: 'manual', signal: abort.signal } as const;
      const response = await via.fetch(endpoint.url, init);
      received = await (response.status === 200
        ? receiveAnswer(response, destination, inAnswer, broken)
        : receiveError(response, destination, inError, body));
    } catch (error) {
      received = broken(error);
    } finally {
      clearTimeout(timer);
    }
    return { at, ms: Math.max(0, Date.now() - at), ...received };
  };
}

/** Whether any gate could take this for an answer, or for the candidate's failure. */
export function mayStand({ result, partial, earlier_tries }: Observation): boolean {
  if (partial || earlier_tries?.some((tried) => tried.partial)) return true;
  if (typeof result === 'string') return result !== 'connection';
  return result.status === 200 || (result.status === 400 && isFilterError(jsonOrText(result.body)));
}

export function retryAfter(headers: Headers): number | undefined {
  const exact = Number.parseFloat(headers.get('retry-after-ms') ?? '');
  const value = headers.get('retry-after') ?? '';
  const spelled = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return [exact, spelled].find((ms) => Number.isFinite(ms) && ms >= 0);
}

function headersFor(destination: Destination, bindings: object): { headers: Headers; secrets: string[] } {
  // A Worker sends no User-Agent of its own, and many firewalls refuse a request without one.
  const headers = new Headers({ 'content-type': 'application/json', 'user-agent': 'lockgate', ...destination.headers });
  const secrets: string[] = [];
  for (const [name, value] of Object.entries(destination.endpoint.headers ?? {})) {
    if (typeof value === 'string') {
      headers.set(name, value);
      continue;
    }
    const stored: unknown = Reflect.get(bindings, value.secret);
    const secret = typeof stored === 'string' ? stored.trim() : '';
    demand(
      /^[ -~]+$/.test(secret),
      `the Worker secret ${value.secret} is not set, or is not one line of ASCII`,
      'not_found',
    );
    headers.set(name, (value.prefix ?? '') + secret);
    secrets.push(secret);
  }
  return { headers, secrets };
}

async function receiveAnswer(
  response: Response,
  destination: Destination,
  redact: Redact,
  broken: (error: unknown) => UntimedTry,
): Promise<UntimedTry> {
  const { mediaTypes, keepIf, keepsPartial, maxReplyBytes, maxStreamBytes = maxReplyBytes } = destination;
  const head = headOf(response, destination, redact);
  const type = mediaType(head);
  // A sign-in page is not the candidate's failure, however long it is.
  if (mediaTypes && !mediaTypes.includes(type)) {
    const body = (await errorBody(response, redact)).slice(0, ERROR_BODY.characters);
    return { result: { ...head, body }, failure: wrongMediaType(mediaTypes) };
  }
  const cap = type === 'text/event-stream' ? maxStreamBytes : maxReplyBytes;
  const { bytes, cut } = await readBody(response, cap, keepsPartial || Boolean(keepIf));
  if (cut === 'too_large' && !keepIf) return tooLarge();
  // As a stream's start, a body leaves out a last character that was cut in two.
  const text = cut ? new TextDecoder().decode(bytes, { stream: true }) : decode(bytes);
  if (text === undefined) return lost('not_utf8', 'the reply is not UTF-8');
  const reply = { ...head, body: redact(text) };
  const result = bytes.length > maxReplyBytes ? pack(reply) : reply;
  if (result.packed && result.body.length > maxReplyBytes) return tooLarge();

  const partial = (): Reply | undefined => (keepsPartial && text ? (result.packed ? result : pack(reply)) : undefined);
  if (cut && !(keepIf && new RegExp(keepIf).test(text)))
    return cut === 'too_large' ? tooLarge() : { ...broken(cut.error), partial: partial() };
  const failure = mediaTypes && MAY_REPORT_ERROR.test(reply.body) ? overloadOf(reply) : undefined;
  return { result, failure, partial: failure && partial() };
}

async function receiveError(
  response: Response,
  destination: Destination,
  redact: Redact,
  request: string,
): Promise<UntimedTry> {
  const { status, headers } = response;
  const head = headOf(response, destination, redact);
  const body = await errorBody(response, redact);
  if (status === 400 && destination.filters && isFilterError(jsonOrText(body))) return { result: { ...head, body } };
  const said = headers.get('x-should-retry');
  return {
    result: { ...head, body: body.slice(0, ERROR_BODY.characters) },
    failure: failureOfStatus(status, body, request),
    shouldRetry: said === 'true' || said === 'false' ? said === 'true' : undefined,
    retryAfterMs: retryAfter(headers),
  };
}

function headOf({ status, headers }: Response, { keepHeader }: Destination, redact: Redact): Omit<Reply, 'body'> {
  const kept = (name: string): string => redact(headers.get(name) ?? '').slice(0, HEADER_CHARACTERS);
  const type = kept('content-type');
  return keepHeader && headers.has(keepHeader)
    ? { status, type, headers: { [keepHeader]: kept(keepHeader) } }
    : { status, type };
}

async function errorBody(response: Response, redact: Redact): Promise<string> {
  const { bytes, cut } = await readBody(response, ERROR_BODY.bytes);
  if (typeof cut === 'object') throw cut.error;
  return cut ? '' : redact(Buffer.from(bytes).toString());
}

function decode(bytes: Uint8Array): string | undefined {
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

function overloadOf(reply: Reply): BadReply | undefined {
  const type = mediaType(reply);
  try {
    return overloadIn(
      bodiesOf(reply, type === 'text/event-stream' ? 'sse' : type === 'application/json' ? 'json' : 'ndjson'),
    );
  } catch {
    // The gate will find that the reply cannot be read.
    return undefined;
  }
}

function dropped(error: unknown): UntimedTry {
  const cause = messageOf(error);
  // workerd hides the cause of a failed TLS handshake behind a reference number.
  const told = cause && !cause.startsWith('internal error') ? ` (${cause})` : '';
  return lost('connection', `the connection failed${told}; check the address and certificates`);
}

function tooLarge(): UntimedTry {
  return lost('too_large', 'the reply is too long');
}

function lost(result: Exclude<Try['result'], Reply>, message: string): UntimedTry {
  return { result, failure: new BadReply(result, message) };
}
