import type { Digest } from '../../schemas/common.ts';
import type { Receipt } from '../../schemas/decision.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { RunRecord } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { checkVouchedFor } from '../baselines/chain.ts';
import { fingerprint } from '../evidence/digest.ts';
import { DECISION, EXCEPTION, type Format, type Issued, PUSH, RECORD } from '../evidence/formats.ts';
import { open, readEnvelope, type Signed } from '../evidence/signed.ts';
import { gateFor } from '../gates/index.ts';
import { demand } from '../problem.ts';
import { checkCandidate, checkDates } from '../releases/admission.ts';
import { baselineIn } from '../releases/comparisons.ts';
import { before, findAttempt, foldHistory, type PastAttempt } from '../releases/history.ts';
import { type Plan, planAttempt } from '../releases/plan.ts';
import { recordOf } from '../releases/record.ts';
import { trustAt } from '../releases/selection.ts';
import { type SuiteGate, signedGatesOf, targetOf } from '../releases/suite.ts';
import { faultOf, type LoadedInput, type Replayer, receiptOf } from './input.ts';

/** A record that is signed, is about this very release, suite and gate, and leaves out no evidence that counts. */
export interface Bound extends Pick<Plan, 'records' | 'since'> {
  record: Signed<RunRecord>;
  receipts: Receipt[];
  /** The chunks and pushed files of the evidence. */
  parts: Digest[];
  /** All that it rests on, those included. */
  objects: Digest[];
  exceptions: Exception[];
  /** Set when a baseline or anchor can no longer be trusted. */
  objection?: Objection;
}

interface Binding extends LoadedInput {
  gate: SuiteGate;
  logged: PastAttempt;
  replayer: Replayer;
  /** Reads a statement, checks its signature, and keeps a receipt. */
  check<Body extends Issued>(format: Format<Body>, object: Digest): Promise<Signed<Body>>;
}

export async function bindRecord(loaded: LoadedInput, gate: SuiteGate, replayer: Replayer): Promise<Bound> {
  const { evaluation, trust, scope } = loaded;
  const { settings } = gate;
  const number = evaluation.evaluated.gates.find(({ name }) => name === settings.name)?.attempt;
  const logged = evaluation.attempts.find(({ seq }) => seq === number);
  demand(logged?.record, 'the log has no record of this gate for this evaluation');

  const receipts: Receipt[] = [];
  const check: Binding['check'] = async (format, object) => {
    const signed = open(format, await readEnvelope(replayer.objects, object), trust);
    demand(signed.object === object, `object ${object} is not in the form that it was signed in`);
    receipts.push(receiptOf(format, signed));
    return signed;
  };
  const binding = { ...loaded, gate, logged, replayer, check };

  const record = await check(RECORD, logged.record.object);
  checkKnown(record.body, settings, replayer.local);
  checkDates('record', record.body, replayer.now);
  checkDates('attempt', { issued_at: logged.at }, replayer.now);
  checkLogged(logged, record, gate);
  checkCandidate(evaluation.candidate, settings, replayer.local);
  const inherited = await checkInherited(record.body, binding);
  const objection = await checkBaselines(record.body, binding);
  const { pins, records, since, freshStarts } = planOf(record.body, binding);
  checkRecord(record.body, pins, binding);
  for (const { object, exception } of freshStarts) {
    checkSame(`the exception ${object}`, (await check(EXCEPTION, object)).body, exception);
  }

  const compared = scope.restsOnComparisons ? pins.comparisons.map((comparison) => comparison.record) : [];
  const statements = receipts.map(({ object }) => object);
  const parts = [...chunksOf(record.body), ...inherited];
  const objects = [...Object.values(settings.files), ...statements, ...compared, ...parts];
  const exceptions = freshStarts.map(({ exception }) => exception);
  return { record, records, since, receipts, parts, objects, exceptions, objection };
}

/** Gives the chunks and files that the earlier records and the pushes name. */
async function checkInherited({ pins }: RunRecord, { history, gate, replayer, check }: Binding): Promise<Digest[]> {
  const objects: Digest[][] = [];
  for (const object of pins.inherits) {
    const earlier = await check(RECORD, object);
    checkKnown(earlier.body, gate.settings, replayer.local);
    checkLogged(findAttempt(history, earlier.body.attempt), earlier, gate);
    objects.push(chunksOf(earlier.body));
  }
  for (const object of pins.pushes) {
    const { digest, gate, sandbox_image, issued_at, files } = (await check(PUSH, object)).body;
    const entry = history.pushes.find((push) => push.object === object);
    checkSame(`the log's entry for the push ${object}`, entry ?? {}, { digest, gate, sandbox_image, issued_at });
    objects.push(...Object.values(files));
  }
  return objects.flat();
}

/** A comparison with a release can only add findings. A baseline is the very standard, so it must be signed and accepted. */
async function checkBaselines({ pins }: RunRecord, binding: Binding): Promise<Objection | undefined> {
  const { entries, scope, logged, replayer, check } = binding;
  const { settings } = binding.gate;
  if (gateFor(settings.kind).comparedWith !== 'baseline' || !scope.restsOnComparisons) return undefined;
  const baseline = baselineIn(before(entries, logged.seq), settings.name);
  for (const { role, record } of pins.comparisons) {
    try {
      if (role === 'promoted' && baseline) checkVouchedFor(baseline, (await check(DECISION, baseline.decision)).body);
      const sampled = (await check(RECORD, record)).body;
      checkKnown(sampled, settings, replayer.local);
      if (record === baseline?.record && replayer.rules > 1 && !(await isOfThisProduction(sampled, binding)))
        return { state: 'invalid', code: 'other_baseline', remedy: 'capture_baseline' };
    } catch (error) {
      return { ...faultOf(error), remedy: role === 'promoted' ? 'capture_baseline' : 'approve_baseline' };
    }
  }
  return undefined;
}

/** Baselines go by a gate's name, which may since have come to stand for another endpoint or model. */
async function isOfThisProduction(sampled: RunRecord, { gate, replayer }: Binding): Promise<boolean> {
  const then = signedGatesOf(await readEnvelope(replayer.objects, sampled.suite)).find(
    ({ name }) => name === sampled.gate,
  );
  const productionOf = (settings?: GateSettings): Digest =>
    fingerprint([{ ...settings?.endpoints.production, path: undefined }, settings && Reflect.get(settings, 'model')]);
  return productionOf(then) === productionOf(gate.signed);
}

/** Plans the attempt again, from what was known when it began. */
function planOf(record: RunRecord, binding: Binding): Omit<Plan, 'terms'> {
  const { evaluation, logged, gate, suite, replayer } = binding;
  // The first rules planned otherwise, and their verifier checked that plan.
  if (replayer.rules === 1) return { pins: record.pins, records: [], since: logged.at, freshStarts: [] };
  const { release, purpose, candidate } = evaluation;
  const context = before(binding.entries, logged.seq);
  const then = { context, history: foldHistory(context, candidate.digest), now: Date.parse(logged.at) };
  const trust = trustAt(binding.trust, context);
  const plan = planAttempt({ ...then, trust, suite: suite.body, gate, release, purpose, candidate });
  demand(!plan.objection, `the attempt should not have begun (${plan.objection?.code ?? plan.objection?.reason})`);
  // An attempt that was under way during an upgrade lacks these, which only makes later plans stricter.
  const { pushed, gates, against, reply_form } = plan.terms;
  checkSame("the log's entry for the attempt", { pushed, gates, against, reply_form, ...logged }, plan.terms);
  return plan;
}

/** Writes the record again. */
function checkRecord(record: RunRecord, pins: Plan['pins'], { evaluation, logged, gate, suite, trust }: Binding): void {
  const { release, purpose, candidate } = evaluation;
  const run = { gate: gate.settings.name, attempt: logged.seq, started_at: logged.at, pins };
  const attempt = { project: trust.project, release, purpose, candidate, suite: suite.object, ...run };
  const { chunks, outcome, issued_at, local, algorithm } = record;
  const expected = recordOf({ attempt, settings: gate.settings, local }, chunks, outcome, issued_at);
  checkSame('the record', record, { ...expected, algorithm });
}

function checkKnown({ kind, algorithm, local: madeLocally }: RunRecord, settings: GateSettings, local: boolean): void {
  demand(local || !madeLocally, 'the record was made in local mode');
  demand(kind === settings.kind, `the record is of a ${kind} gate, not a ${settings.kind} gate`);
  const unknown = `the record uses algorithm ${algorithm} of the ${kind} gate, which this verifier does not have`;
  demand(algorithm >= 1 && algorithm <= gateFor(kind).algorithm, unknown, 'unavailable');
}

/** Later attempts are planned from the log, so the log must say what the record says. */
function checkLogged(logged: PastAttempt | undefined, { body, object, key }: Signed<RunRecord>, gate: SuiteGate): void {
  const { candidate, release, purpose, kind, attempt: seq, outcome, pins } = body;
  const signed = { digest: candidate.digest, release, purpose, gate: body.gate, kind, seq, pushes: pins.pushes.length };
  checkSame(
    `the log's entry for the record ${object}`,
    { ...logged, ...logged?.record, seq: logged?.seq },
    { ...signed, object, outcome, key, target: targetOf(gate, candidate, body.algorithm) },
  );
}

function chunksOf({ chunks }: RunRecord): Digest[] {
  return chunks.map(({ sha256 }) => sha256);
}

function checkSame(what: string, actual: object, expected: object): void {
  for (const [field, value] of Object.entries(expected)) {
    const found = Reflect.get(actual, field);
    if (fingerprint([found]) === fingerprint([value])) continue;
    const spell = (item: unknown): string => String(JSON.stringify(item)).slice(0, 300);
    demand(false, `${what} has the ${field} ${spell(found)}, not ${spell(value)}`);
  }
}
