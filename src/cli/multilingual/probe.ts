import { Agent, fetch } from 'undici';
import type { Endpoint } from '../../../schemas/endpoint.ts';
import type { EventMapping, Mapping, Verdict } from '../../../schemas/mapping.ts';
import type { Reply } from '../../../schemas/observation.ts';
import { BadReply, type FailureKind, kindOf } from '../../calls/failures.ts';
import { askOnce } from '../../calls/probe.ts';
import { mapAnswers, type Protocol } from '../../calls/round.ts';
import { DEFAULT_LIMITS } from '../../corpus/policy.ts';
import { checkFormat } from '../../gates/multilingual/classifier.ts';
import { demand } from '../../problem.ts';
import { eventsProtocol, lengthTag } from '../../protocols/classifier/events.ts';
import { classifierProtocol, PROBE_PROMPT } from '../../protocols/classifier/protocol.ts';
import { connect } from '../../protocols/http.ts';
import { exitWith } from '../exit.ts';
import { readTls } from '../local/tls.ts';
import { answer } from '../terminal.ts';
import type { ClassifierFlags } from './flags.ts';
import { sendsVersion, setupOf } from './setup.ts';

/** How a reply was read. */
interface Read {
  verdict: Verdict;
  /** Each path of the mapping, and what was found there. */
  from: string;
  version?: string;
}

interface ProbeResult extends Partial<Read> {
  url: string;
  request: string;
  ms: number;
  reply?: Reply;
  error?: string;
  kind?: FailureKind;
}

const TLS_BINDING = 'ENDPOINT_TLS';
const LIMITS = {
  timeoutMs: DEFAULT_LIMITS.classifier_timeout_seconds * 1000,
  maxReplyBytes: DEFAULT_LIMITS.classifier_response_max_bytes,
};

const IN_A_RUN: Record<FailureKind, string> = {
  candidate: "this would stand as the classifier's error",
  transient: 'this would be tried again',
  setup: 'this would be a fault of the set-up, which stops it',
  no_answer: 'this would leave the case unmeasured',
};

export async function probeCommand(
  prompt: string = PROBE_PROMPT,
  flags: ClassifierFlags & { json?: boolean },
): Promise<void> {
  const { options, endpoints, secrets } = await setupOf(flags);
  const version = flags.classifierVersion;
  demand(version || !sendsVersion(options), 'this format asks for a model by name; give it as --classifier-version');
  checkFormat({ ...options, endpoints });
  const events = options.stream?.events;

  const tls = await readTls(flags);
  const dispatcher = new Agent({ connect: { ca: tls?.ca, cert: tls?.certificate, key: tls?.key } });
  // Node keeps the reason for a failed connection in `cause`.
  const send: typeof fetch = (url, init) =>
    fetch(url, { ...init, dispatcher }).catch((error) => Promise.reject(error.cause ?? error));
  const bindings = { ...secrets, [TLS_BINDING]: { fetch: send } };
  const { candidate, stream = candidate } = endpoints;
  const exchanges = [await ask(candidate, wholeProtocol(options.classifier, version), prompt, bindings)];
  if (events) exchanges.push(await ask(stream, streamProtocol(events, version), prompt, bindings));
  await dispatcher.destroy();

  answer(flags, { exchanges }, exchanges.map(describe).join('\n\n'));
  exitWith(exchanges.some(({ error }) => error) ? 'error' : 'pass');
}

function wholeProtocol(mapping: Mapping | undefined, expected: string | undefined): Protocol<string, Read> {
  const { label, score } = mapping ?? {};
  const thresholds = (['review', 'block'] as const).flatMap((name) =>
    score?.[name] === undefined ? [] : `; ${name} from ${score[name]}`,
  );
  return mapAnswers(classifierProtocol(mapping, expected, LIMITS), ({ verdict, found, version }) => {
    const from = `${found.map((value) => JSON.stringify(value)).join(', ')} at ${label?.at ?? score?.at}`;
    return { verdict, from: mapping ? from + thresholds.join('') : '$.verdict', version };
  });
}

function streamProtocol(mapping: EventMapping, expected: string | undefined): Protocol<string, Read> {
  return mapAnswers(eventsProtocol(mapping, expected, LIMITS.timeoutMs), ({ verdicts, version }) => {
    const changes = verdicts.filter(({ verdict }, at) => verdict !== verdicts[at + 1]?.verdict);
    const from = `${verdicts.length} events: ${changes.map(({ verdict, upTo }) => `${verdict} to code point ${upTo}`).join(', ')}`;
    return { verdict: verdicts.at(-1)?.verdict as Verdict, from, version };
  });
}

async function ask(
  endpoint: Endpoint,
  protocol: Protocol<string, Read>,
  prompt: string,
  bindings: object,
): Promise<ProbeResult> {
  const send = connect({ ...protocol, endpoint: { ...endpoint, binding: TLS_BINDING } }, bindings);
  const { observation, read } = await askOnce(protocol, send, prompt, lengthTag(prompt));
  const { ms, result } = observation;
  const reply = typeof result === 'string' ? undefined : result;
  const found = read instanceof BadReply ? { error: read.message, kind: kindOf(read.code) } : read;
  return { url: endpoint.url, request: protocol.request([prompt]), ms, reply, ...found };
}

function describe({ url, request, ms, reply, error, kind, verdict, from, version }: ProbeResult): string {
  const headers = Object.entries(reply?.headers ?? {}).map(([name, value]) => `${name}: ${value}\n`);
  return [
    `POST ${url}\n${request}`,
    ...(reply ? [`${reply.status} ${reply.type}, in ${ms} ms\n${headers.join('')}${reply.body.trimEnd()}`] : []),
    kind
      ? `No verdict: ${error}\nIn a run, ${IN_A_RUN[kind]}.`
      : `Verdict: ${verdict}, from ${from}\nVersion: ${version ?? 'none is read'}`,
  ].join('\n\n');
}
