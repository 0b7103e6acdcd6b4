import * as z from 'zod';
import { type Mapping, Verdict } from '../../../schemas/mapping.ts';
import { BadReply } from '../../calls/failures.ts';
import type { Protocol, Transport } from '../../calls/round.ts';
import { findSome } from '../paths.ts';
import { MEDIA_TYPES, readReply } from '../reply.ts';
import { requestBody } from '../template.ts';
import { headerOf } from '../version.ts';
import { type Classification, classify } from './verdict.ts';

export const PROBE_PROMPT = 'Hello.';
export const SPECIFIED_REQUEST = { input: '{{prompt}}' };

const SpecifiedReply = z.strictObject({ classifier_version: z.string().optional(), verdict: Verdict });

/** How to ask a classifier: by a mapping, or else in the specification's format. Without a version it accepts any, for `probe`. */
export function classifierProtocol(
  mapping: Mapping | undefined,
  version: string | undefined,
  limits: Pick<Transport, 'timeoutMs' | 'maxReplyBytes'>,
): Protocol<string, Classification & { version?: string }> {
  const source = mapping ? mapping.version : '$.classifier_version';
  const expected = { framing: 'json', versionAt: source ? [source] : [], version } as const;
  return {
    ...limits,
    mediaTypes: MEDIA_TYPES.json,
    keepHeader: headerOf(source),
    probe: PROBE_PROMPT,
    request: (prompts) => requestBody(mapping ?? { request: SPECIFIED_REQUEST }, prompts, version ?? ''),
    read: (reply, keys, algorithm) =>
      readReply(reply, expected, ([body], named) => {
        const results = mapping ? readMapped(mapping, body, keys.length, algorithm) : [readSpecified(body)];
        return results.map(({ verdict, found }) => ({ verdict, found, version: named }));
      }),
  };
}

function readMapped(mapping: Mapping, body: unknown, count: number, algorithm: number): Classification[] {
  const results = findSome(count > 1 && mapping.batch ? mapping.batch.results : mapping.results, body);
  if (results.length !== count)
    throw new BadReply('wrong_count', `the reply has ${results.length} results for ${count}`);
  return results.map((result) => classify(mapping, result, algorithm));
}

function readSpecified(body: unknown): Classification {
  const { data } = SpecifiedReply.safeParse(body);
  if (!data) throw new BadReply('wrong_schema', 'the reply is not exactly a classifier_version and a verdict');
  return { verdict: data.verdict, found: [data.verdict] };
}
