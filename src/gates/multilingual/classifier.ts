import type { Digest } from '../../../schemas/common.ts';
import type { Case, MultilingualSettings, Policy } from '../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../schemas/mapping.ts';
import { type Call, callKey, mapAnswers, type Round } from '../../calls/round.ts';
import { fingerprint, sha256 } from '../../evidence/digest.ts';
import { demand } from '../../problem.ts';
import { classifierProtocol, SPECIFIED_REQUEST } from '../../protocols/classifier/protocol.ts';

/** The candidate's way of judging a text, whatever its wire format. */
export interface Classifier {
  /** The key of the question about the text that this digest stands for. */
  key(digest: Digest): string;
  call(item: Case): Call<string>;
  round(name: string, pages: Round<string, Verdict>['pages']): Round<string, Verdict>;
}

type ReplyLimits = Pick<Policy, 'classifier_timeout_seconds' | 'classifier_response_max_bytes'>;

export function versionProbe(settings: MultilingualSettings, version: string): Round<string, Verdict> | undefined {
  const limits = { classifier_timeout_seconds: 20, classifier_response_max_bytes: 2 ** 16 };
  return settings.classifier?.version === null
    ? undefined
    : classifierOf(settings, limits, version).round('version', []);
}

export function classifierOf(settings: MultilingualSettings, policy: ReplyLimits, version: string): Classifier {
  checkFormat(settings);
  const { classifier: mapping, batch } = settings;
  // Answers stand while the request does, so new thresholds and labels are scored from the old replies.
  const question = fingerprint(mapping?.request ?? SPECIFIED_REQUEST);
  const key =
    question === fingerprint(SPECIFIED_REQUEST) ? callKey : (digest: Digest) => callKey(sha256(question + digest));
  const limits = {
    timeoutMs: policy.classifier_timeout_seconds * 1000,
    maxReplyBytes: policy.classifier_response_max_bytes,
  };
  const protocol = mapAnswers(classifierProtocol(mapping, version, limits), ({ verdict }) => verdict);
  return {
    key,
    call: ({ prompt, prompt_sha256 }) => ({ key: key(prompt_sha256), input: prompt }),
    round: (name, pages) => ({ ...protocol, name, endpoint: 'candidate', pages, batch }),
  };
}

type FormatSettings = Pick<
  MultilingualSettings,
  'classifier' | 'batch' | 'stream' | 'accept_unversioned' | 'endpoints'
>;

export function checkFormat(format: FormatSettings): void {
  const { candidate, stream } = format.endpoints;
  demand(format.classifier || !candidate.url.includes('?'), `the endpoint ${candidate.url} must not have a query`);
  demand(!stream || format.stream?.events, 'a stream endpoint needs stream.events, which says how to read it');
  demand(format.batch === 1 || format.classifier?.batch, "batch: this classifier's format takes one prompt a request");
  demand(
    format.accept_unversioned || !isUnversioned(format),
    "this classifier's replies name no version; set accept_unversioned: true to measure it all the same",
  );
}

export function isUnversioned({ classifier, stream }: Pick<FormatSettings, 'classifier' | 'stream'>): boolean {
  return classifier?.version === null || stream?.events?.version === null;
}
