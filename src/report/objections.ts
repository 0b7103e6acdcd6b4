import type { Caveat, Objection } from '../../schemas/objection.ts';
import type { StoredDecision } from '../releases/decision.ts';
import { counted } from '../text/words.ts';
import { describeFinding } from './findings.ts';

type Code = NonNullable<Objection['code']>;
type Known = Required<Objection>;

const EXPIRING: Record<string, string> = {
  trust: 'the trust file',
  suite: 'the suite',
  evidence: 'the evidence, or a waiver,',
};
const FRESH_START = 'measuring it again needs a fresh start from the risk role';

const SENTENCES: Record<Code, (objection: Known) => string> = {
  running: () => 'the gates are running',
  verifying: () => 'the verifier has not decided yet',
  cancelled: () => 'the release was cancelled, and is not approved until it is retried',
  findings: ({ count }) => counted(count, 'finding'),
  wrong_digest: ({ subjects: [own, asked] }) => `the release has the digest ${own}, not "${asked}"`,
  expired: ({ subjects: [what = ''], at }) => `${EXPIRING[what]} expired at ${at}`,
  suite_changed: ({ subjects }) => `a newer suite changes or adds: ${subjects.join(', ')}`,
  pruned: ({ at }) => `its evidence was pruned at ${at}`,
  later_failure: ({ release }) => `this digest has since been measured as the release ${release}, and did not pass`,
  later_push: ({ at }) => `evidence was pushed for this digest at ${at}, and has not been judged`,
  later_fresh_start: ({ at }) => `a fresh start set its evidence aside at ${at}`,
  failed_elsewhere: ({ release, remedy }) =>
    `this digest did not pass as the release ${release}, with another version, endpoint, image or request; ${orFreshStart(remedy, 'retry that release first')}`,
  failed_in_production: ({ release }) =>
    `this digest failed a critical assertion when production was sampled, as ${release}; ${FRESH_START}`,
  other_baseline: () => 'its baseline was sampled from another production endpoint or model than the gate now names',
  unscored_elsewhere: ({ release, remedy }) =>
    `this digest's evidence as the release ${release} has not been scored under this suite; ${orFreshStart(remedy, 'retry that release first')}`,
  unjudged_push: ({ subjects: [image], remedy }) =>
    `evidence was pushed for this digest in the sandbox image ${image}, and never judged; ${orFreshStart(remedy, 'release it in that image first')}`,
  mixed_pushes: () => `a change of the suite has left this gate with pushes that were made to two; ${FRESH_START}`,
  comparison_changed: ({ release }) =>
    `this digest failed as the release ${release}, and what it is compared with has changed since; ${FRESH_START}`,
  reply_form_changed: ({ release }) =>
    `this digest did not pass as the release ${release}, and the suite has since changed so that its answers might be read as none; ${FRESH_START}`,
  out_of_attempts: ({ count, limit }) =>
    `${counted(count, 'attempt')} left cases unanswered, and the suite allows ${limit}; another needs a fresh start`,
  version_taken: ({ subjects: [version], release }) =>
    `another digest has answered under the version ${version}, as ${release}, so no reply can show that this one is deployed; give it a version of its own`,
  digest_busy: ({ release }) => `the release ${release} is being measured with the same digest`,
  version_busy: ({ subjects: [version], release }) =>
    `${release} is being measured under the same version, ${version}, with another digest`,
  no_push: () => 'the sandbox has not pushed its evidence yet',
  baseline_due: () => 'production is being sampled for the baseline that the release is to be held against',
  stale_answers: () => `evidence that has not always passed still counts, but is too old to approve; ${FRESH_START}`,
  spot_check: ({ count, limit }) => `asked again, the endpoint contradicted ${count} of ${limit} recorded answers`,
  unverified: ({ reason }) => `the verifier could not finish by the deadline: ${reason}`,
  older_algorithm: () => 'it was measured by an earlier version of Lockgate; a retry scores the same answers again',
  sampling: () => 'production is being sampled for a baseline',
  not_a_release: () => 'this is an accepted sampling of production, not a release',
};

const CAVEATS: Record<Caveat['code'], (caveat: Caveat) => string> = {
  stand_in: () => 'it was measured on a stand-in, not on the production path',
  unversioned: () => 'the suite accepts unversioned replies, so no version shows that they came from this candidate',
  not_applicable: ({ reason }) => `the gate is not applicable (${reason})`,
  reference: ({ reason }) => `its digest is the hash of the reference ${reason}, not of its weights`,
};

export function describeObjection(objection: Objection): string {
  return objection.code ? SENTENCES[objection.code](objection as Known) : (objection.reason ?? objection.state);
}

/** A line for each objection, or for each of the findings that it stands for. */
export function reasonsFor(objections: Objection[], decision: StoredDecision | undefined, withGate = true): string[] {
  return objections.flatMap((objection) => {
    const lines = objection.code === 'findings' ? findingLines(objection, decision) : [describeObjection(objection)];
    return lines.map((line) => (withGate && objection.gate ? `${objection.gate}: ${line}` : line));
  });
}

export function describeCaveat(caveat: Caveat): string {
  return `${caveat.gate ? `${caveat.gate}: ` : ''}${CAVEATS[caveat.code](caveat)}`;
}

function findingLines({ gate: name, count = 0 }: Objection, decision: StoredDecision | undefined): string[] {
  const { kind = '', findings = [] } = decision?.gates.find((gate) => gate.name === name) ?? {};
  const lines = findings.map((finding) => `${finding.subject}: ${describeFinding(kind, finding)}`.slice(0, 1000));
  const more = count - findings.length;
  return more > 0 ? [...lines, `and ${counted(more, 'more finding')}, which the report lists`] : lines;
}

function orFreshStart(remedy: Objection['remedy'], otherwise: string): string {
  return remedy === 'fresh_start' ? FRESH_START : otherwise;
}
