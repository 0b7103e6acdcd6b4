import * as z from 'zod';
import type { Decision } from '../../../schemas/decision.ts';
import type { PublicKey } from '../../evidence/keys.ts';
import { openTrust, parseEnvelope } from '../../evidence/signed.ts';
import { checkSuccessor } from '../../evidence/trust.ts';
import { demand, Problem, validate } from '../../problem.ts';
import { revocationsBehind, storedOf } from '../../releases/decision.ts';
import { CLOCK_SKEW_MS, expiryOf, hasPassed } from '../../time.ts';
import type { Audited } from '../../verifier/audit.ts';
import { exitWith } from '../exit.ts';
import { readInput, readPublicKey } from '../files.ts';
import { describeGrounds } from '../releases/describe.ts';
import { answer } from '../terminal.ts';
import { auditBundle, summaryOfAudit } from './bundle.ts';

interface VerifyFlags {
  root: string;
  formerRoot?: string;
  digest?: string;
  project?: string;
  trust?: string;
  at?: string;
  local?: boolean;
  json?: boolean;
}

/** Without a zone, a time would mean something else on each machine. */
const ZonedTime = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'expected a time such as 2027-01-31T12:00:00Z',
);

export async function verifyCommand(bundle: string, flags: VerifyFlags): Promise<void> {
  const at = flags.at === undefined ? Date.now() : Date.parse(validate(ZonedTime, flags.at, '--at'));
  const [root, former] = [await readPublicKey(flags.root), flags.formerRoot && (await readPublicKey(flags.formerRoot))];
  // A replaced root key may be in other hands, so the keys that it vouched for must still be trusted today.
  demand(!former || flags.trust, '--former-root needs the current trust file, with --trust');
  const audited = await auditBundle(bundle, former ? [root, former] : [root]);
  const decision = audited.decision.body;
  checkSubject(decision, flags);
  checkCurrent(decision, at);
  if (flags.trust !== undefined) await checkUnrevoked(audited, flags.trust, root, at);

  const { project, release, candidate, state, reasons, not_after, exceptions, taken_on_trust } =
    summaryOfAudit(audited);
  const cautions = cautionsOn(flags);
  const result = { project, release, candidate, state, reasons, not_after, exceptions, taken_on_trust, cautions };
  const lines = [
    `${project} ${release}: ${state}, replayed from its evidence, and valid until ${not_after}`,
    `  version ${candidate.version}, ${candidate.digest}`,
    ...describeGrounds(result),
    ...cautions,
  ];
  answer(flags, result, lines.join('\n'));
  exitWith(state);
}

function checkSubject({ project, candidate, drill, purpose, local }: Decision, flags: VerifyFlags): void {
  demand(project === (flags.project ?? project), `the decision is of the project ${project}, not ${flags.project}`);
  const { digest } = candidate;
  demand(digest === (flags.digest ?? digest), `the decision is about the digest ${digest}, not ${flags.digest}`);
  demand(!drill, 'the decision is from a drill, which approves nothing');
  demand(purpose === 'release', 'the decision is on a baseline, not a release');
  demand(
    flags.local || !local,
    'the decision was made in local mode, not by a deployment; give --local to accept that',
  );
}

function checkCurrent({ issued_at, not_after }: Decision, at: number): void {
  demand(hasPassed(issued_at, at + CLOCK_SKEW_MS), `the decision was not made until ${issued_at}`);
  demand(!hasPassed(not_after, at), `the decision expired at ${not_after}`);
}

async function checkUnrevoked({ decision, trust }: Audited, path: string, root: PublicKey, at: number): Promise<void> {
  const newer = openTrust(parseEnvelope(await readInput(path), path), root, trust.project);
  if (newer.object !== decision.body.dossier.trust) checkSuccessor(trust, newer.body);
  const refusal = revocationsBehind(storedOf(decision), newer.body)[0] ?? expiryOf(path, newer.body.not_after, at);
  if (refusal) throw new Problem('invalid', refusal);
}

function cautionsOn(flags: VerifyFlags): string[] {
  return [
    flags.trust === undefined && 'Later revocations went unchecked: give the current trust file with --trust.',
    flags.digest === undefined && 'Give --digest to check that this is the candidate that you ship.',
  ].filter((caution) => caution !== false);
}
