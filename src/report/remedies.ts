import type { Candidate } from '../../schemas/candidate.ts';
import type { Objection, Remedy } from '../../schemas/objection.ts';
import type { GateAnswer } from '../../schemas/release.ts';
import type { Role } from '../../schemas/trust.ts';
import { shellWord } from '../text/shell.ts';

type Step = [who: string, ...command: string[]];
type Subject = Required<Pick<Objection, 'gate' | 'release' | 'subjects'>> & { id: string; candidate: Candidate };

const RELEASER = 'a token with the release scope';
const POLICY = 'the holder of the policy key';
const ROOT = 'the holder of the root key';

/** Words in capitals are the user's to fill in. */
const STEPS: Record<Remedy, (subject: Subject) => Step> = {
  wait: ({ id }) => ['a token with the gate scope', 'gate', id, '--wait'],
  retry: ({ id }) => [RELEASER, 'retry', id],
  retry_other: ({ release }) => [`${RELEASER}; then retry this release`, 'retry', release],
  waive: ({ id, gate, subjects }) => [
    'the risk role; or add cases, publish, and retry',
    ...['waive', id, '--gate', gate, ...subjects.flatMap((subject) => ['--segment', subject]), '--reason', 'TEXT'],
  ],
  fresh_start: ({ id, gate }) => ['the risk role', 'waive', id, '--fresh-start', '--gate', gate, '--reason', 'TEXT'],
  push: ({ gate, candidate: { sandbox_image = 'IMAGE' } }) => [
    'the sandbox, after playing the episodes; then retry, unless the release is still pending',
    ...['episodes', 'push', '--gate', gate, '--sandbox-image', sandbox_image, '--events', 'FILE'],
    ...['--dependency-lock', 'FILE', '--environment-snapshot', 'FILE'],
  ],
  new_candidate: () => [RELEASER, 'release', 'NEW-ID', '--digest', 'DIGEST', '--version', 'VERSION'],
  new_version: ({ candidate }) => [
    `${RELEASER}, once the endpoint reports that version`,
    ...release({ ...candidate, version: 'NEW-VERSION' }),
  ],
  release_in_image: ({ candidate, subjects: [sandbox_image] }) => [
    `${RELEASER}; then retry this release`,
    ...release({ ...candidate, sandbox_image }),
  ],
  publish: () => [`${POLICY}, after mending or replacing what is named; then retry`, 'publish'],
  more_cases: () => [`${POLICY}, with more cases or samples; then retry`, 'publish'],
  capture_baseline: ({ gate }) => ['a token with the publish scope; then retry', 'baseline', 'capture', '--gate', gate],
  first_baseline: ({ gate }) => [
    'a token with the publish scope, naming what production runs; then retry',
    ...['baseline', 'capture', '--gate', gate, '--version', 'VERSION', '--digest', 'DIGEST'],
  ],
  approve_baseline: ({ gate }) => [`${POLICY}; then retry`, 'baseline', 'approve', '--gate', gate],
  list_baselines: () => ['a token with the read scope', 'baseline', 'list'],
  renew_suite: () => [POLICY, 'renew', 'suite'],
  renew_trust: () => [ROOT, 'renew', 'trust'],
};

const EVALUATION: Role[] = ['evaluator', 'verifier'];

/** The roles whose keys sign something when the remedy's command is run. */
const SIGNERS: Record<Remedy, Role[]> = {
  wait: ['verifier'],
  retry: EVALUATION,
  retry_other: EVALUATION,
  waive: ['risk', ...EVALUATION],
  fresh_start: ['risk', ...EVALUATION],
  push: ['sandbox'],
  new_candidate: EVALUATION,
  new_version: EVALUATION,
  release_in_image: EVALUATION,
  publish: ['policy'],
  more_cases: ['policy'],
  capture_baseline: EVALUATION,
  first_baseline: EVALUATION,
  approve_baseline: ['policy'],
  list_baselines: [],
  renew_suite: ['policy'],
  renew_trust: [],
};

/** The command that an objection's remedy stands for, and who may run it. A key that it needs is made first. */
export function nextStep(
  objection: Objection,
  own: Pick<Subject, 'id' | 'candidate'>,
  keyless: readonly Role[] = [],
): GateAnswer['next'] {
  const { remedy = 'retry', gate = 'GATE', release = own.id, subjects = [] } = objection;
  const role = SIGNERS[remedy].find((signer) => keyless.includes(signer));
  const [who, ...words] = role
    ? [`${ROOT}, since no ${role} key may sign; then ask again`, 'keygen', role]
    : STEPS[remedy]({ id: own.id, candidate: own.candidate, gate, release, subjects });
  return { command: ['lockgate', ...words.map(shellWord)].join(' '), who };
}

function release({ digest, version, sandbox_image }: Candidate): string[] {
  const image = sandbox_image ? ['--sandbox-image', sandbox_image] : [];
  return ['release', 'NEW-ID', '--digest', digest, '--version', version, ...image];
}
