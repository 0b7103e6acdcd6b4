import type { Digest } from '../../schemas/common.ts';
import type { Receipt } from '../../schemas/decision.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { RunRecord } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { baselineIn, checkVouchedFor } from '../baselines/chain.ts';
import { fingerprint } from '../evidence/digest.ts';
import { DECISION, EXCEPTION, type Format, type Issued, PUSH, RECORD } from '../evidence/formats.ts';
import { open, readEnvelope, type Signed } from '../evidence/signed.ts';
import { gateFor } from '../gates/index.ts';
import { demand } from '../problem.ts';
import { checkCandidate, checkDates } from '../releases/admission.ts';
import { attemptsOf, before, entriesOf, type PastAttempt } from '../releases/history.ts';
import { targetOf } from '../releases/inputs.ts';
import { planAttempt } from '../releases/plan.ts';
import { recordOf } from '../releases/record.ts';
import { type OpenDossier, type Replayer, receiptOf } from './dossier.ts';

export interface Bound {
  record: Signed<RunRecord>;
  /** The records of the earlier attempts that stand. */
  standing: Digest[];
  receipts: Receipt[];
  objects: Digest[];
  exceptions: Exception[];
}

/** Checks that a record is signed, is about this very release, suite and gate, and leaves out no standing answer. */
export async function bindRecord(
  opened: OpenDossier,
  settings: GateSettings,
  number: number | undefined,
  { objects, local, now }: Replayer,
): Promise<Bound> {
  const { history, trust, suite, began } = opened;
  const { candidate, purpose, release } = began;
  const receipts: Receipt[] = [];
  async function check<Body extends Issued>(format: Format<Body>, object: Digest): Promise<Signed<Body>> {
    const signed = open(format, await readEnvelope(objects, object), trust);
    demand(signed.object === object, `object ${object} is not in the form that it was signed in`);
    receipts.push(receiptOf(format, signed));
    return signed;
  }

  const attempts = attemptsOf(history, candidate.digest);
  const logged = attempts.find(({ seq }) => seq === number);
  demand(logged?.record && logged.seq > began.seq, 'the log has no record of this gate for this evaluation');
  const record = await check(RECORD, logged.record.object);
  checkKnown(record.body, settings, local);
  checkDates('record', record.body, now);
  checkDates('attempt', { issued_at: logged.at }, now);
  checkLogged(logged, record, settings);
  checkCandidate(candidate, settings, local);

  // Checked before the plan, so that a key revoked since the run is reported as that.
  for (const object of record.body.pins.inherits) {
    const earlier = await check(RECORD, object);
    checkKnown({ ...earlier.body, algorithm: record.body.algorithm }, settings, local);
    checkLogged(
      attempts.find((attempt) => attempt.record?.object === object),
      earlier,
      settings,
    );
  }
  for (const object of record.body.pins.pushes) {
    const { digest, gate, sandbox_image, issued_at } = (await check(PUSH, object)).body;
    const entry = entriesOf(history, 'push').find((push) => push.object === object);
    checkSame(`the log's entry for the push ${object}`, entry ?? {}, { digest, gate, sandbox_image, issued_at });
  }

  const then = { history: before(history, logged.seq), now: Date.parse(logged.at) };
  // A capture is how a baseline or anchor that can no longer be trusted gets replaced.
  if (settings.kind === 'golden' && purpose !== 'capture') {
    const baseline = baselineIn(then.history, settings.name);
    if (baseline) checkVouchedFor(baseline, (await check(DECISION, baseline.decision)).body);
    for (const object of new Set(record.body.pins.comparisons.map((comparison) => comparison.record))) {
      const { body } = await check(RECORD, object);
      checkKnown({ ...body, algorithm: record.body.algorithm }, settings, local);
    }
  }
  const plan = planAttempt({ ...then, trust, suite: suite.body, settings, release, purpose, candidate });
  demand(plan.pins, `the attempt should not have begun: ${plan.waiting ?? plan.refusal?.reason}`);
  checkSame("the log's entry for the attempt", logged, plan.terms);
  const exceptions: Exception[] = [];
  for (const { object, exception } of plan.freshStarts) {
    checkSame(`the exception ${object}`, (await check(EXCEPTION, object)).body, exception);
    exceptions.push(exception);
  }

  const run = { gate: settings.name, attempt: logged.seq, started_at: logged.at, pins: plan.pins };
  const attempt = { project: trust.project, release, purpose, candidate, suite: suite.object, ...run };
  const { chunks, outcome, issued_at } = record.body;
  const expected = recordOf({ attempt, settings, local: record.body.local }, chunks, outcome, issued_at);
  checkSame('the record', record.body, { ...expected, algorithm: record.body.algorithm });
  const behind = [...Object.values(settings.files), ...receipts.map(({ object }) => object)];
  return { record, standing: plan.standing, receipts, objects: behind, exceptions };
}

function checkKnown({ kind, algorithm, local: madeLocally }: RunRecord, settings: GateSettings, local: boolean): void {
  demand(local || !madeLocally, 'the record was made in local mode');
  demand(kind === settings.kind, `the record is of a ${kind} gate, not a ${settings.kind} gate`);
  const unknown = `the record uses algorithm ${algorithm} of the ${kind} gate, which this verifier does not have`;
  demand(algorithm >= 1 && algorithm <= gateFor(kind).algorithm, unknown, 'unavailable');
}

/** Later attempts are planned from the log, so the log must say what the record says. */
function checkLogged(
  logged: PastAttempt | undefined,
  { body, object, key }: Signed<RunRecord>,
  settings: GateSettings,
): void {
  const { candidate, release, purpose, gate, kind, attempt, outcome, pins } = body;
  const signed = { digest: candidate.digest, release, purpose, gate, kind, seq: attempt, pushes: pins.pushes.length };
  checkSame(
    `the log's entry for the record ${object}`,
    { ...logged, ...logged?.record, seq: logged?.seq },
    { ...signed, outcome, key, target: targetOf(settings, candidate) },
  );
}

function checkSame(what: string, actual: object, expected: object): void {
  for (const [field, value] of Object.entries(expected)) {
    const found = Reflect.get(actual, field);
    if (fingerprint([found]) === fingerprint([value])) continue;
    const spell = (item: unknown): string => String(JSON.stringify(item)).slice(0, 300);
    demand(false, `${what} has the ${field} ${spell(found)}, not ${spell(value)}`);
  }
}
