import type { VersionSource } from '../../schemas/mapping.ts';
import type { Reply } from '../../schemas/observation.ts';
import { BadReply } from '../calls/failures.ts';
import { sha256 } from '../evidence/digest.ts';
import { findAll } from './paths.ts';
import type { FirstReader } from './stream.ts';

const DATE = /[-@](20\d\d-?)?[01]\d-?[0-3]\d$/;

export interface ExpectedVersion {
  /** Where a reply names its version. With none, it need not. */
  versionAt: readonly VersionSource[];
  /** Without it any version is accepted, for `probe`. */
  version: string | undefined;
  firstReader?: FirstReader;
}

/** The version that a reply names in a header, in its body or in its events, if it names one. Throws if any is another. */
export function versionOf(reply: Reply, bodies: unknown[], expected: ExpectedVersion): string | undefined {
  const { versionAt, version, firstReader } = expected;
  const found = versionAt.flatMap((source) =>
    typeof source === 'string'
      ? bodies.flatMap((body) => findAll(source, body))
      : (reply.headers?.[source.header.toLowerCase()] ?? []),
  );
  const scalars = found.filter((value) => typeof value !== 'object').map(String);
  // Azure opens a stream with an event whose model is empty.
  const named = scalars.filter((name) => name || firstReader === 'verdicts');
  const other = named.find((name) => name !== (version ?? name));
  if (other !== undefined) throw new OtherVersion(other, version ?? '');
  return named[0];
}

/** The header that an observation must keep, for the version to be found again in a replay. */
export function headerOf(source: VersionSource | null | undefined): string | undefined {
  return typeof source === 'object' ? source?.header.toLowerCase() : undefined;
}

/**
 * A reply from another version. A server can put anything where the version belongs, a prompt included, so the name
 * is shown only if it is the expected one with another date or other short numbers. Otherwise its digest stands for it.
 */
class OtherVersion extends BadReply {
  readonly #reported: string;

  constructor(reported: string, expected: string) {
    const shown = isAlike(reported, expected) ? reported : `sha256:${sha256(reported).slice(0, 8)}`;
    super('wrong_version', reports(shown), shown);
    this.#reported = reported;
  }

  /** The message, with the name spelled out if it is one of these, which are public already. */
  among(known: string[]): string {
    return known.includes(this.#reported) ? reports(this.#reported) : this.message;
  }
}

/** A failure in words, for anyone to read. */
export function describeFailure(failure: BadReply, knownVersions: string[]): string {
  return failure instanceof OtherVersion ? failure.among(knownVersions) : failure.message;
}

function reports(version: string): string {
  return `the endpoint reports the version ${version}`;
}

function isAlike(reported: string, expected: string): boolean {
  // Splitting at numbers leaves them in the odd places.
  const [ours = [], theirs = []] = [expected, reported].map((name) => name.replace(DATE, '').split(/(\d+)/));
  const fits = (part: string, at: number): boolean =>
    at % 2 === 0 ? part === ours[at] : part.length <= (ours[at]?.length ?? 0) + 1;
  return ours.length === theirs.length && theirs.every(fits);
}
