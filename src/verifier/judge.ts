import type { Digest } from '../../schemas/common.ts';
import type { GateResult, Receipt } from '../../schemas/decision.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { RunRecord } from '../../schemas/record.ts';
import type { Finding } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { revocationsAmong, revoked, stateOf } from '../releases/decision.ts';
import { remedyFor } from '../releases/remedy.ts';
import type { SuiteGate } from '../releases/suite.ts';
import { earliest, timeOf } from '../time.ts';
import { bindRecord } from './binding.ts';
import { faultOf, type LoadedInput, type Replayer } from './input.ts';
import { recompute } from './recompute.ts';
import { waive } from './waivers.ts';

const MOST_FINDINGS = 10;
const MOST_SUBJECTS = 50;

/** One gate's result, and all that it rests on. */
export interface JudgedGate {
  result: GateResult;
  objections: Objection[];
  since?: string;
  receipts: Receipt[];
  objects: Digest[];
  exceptions: Exception[];
}

type Found = Partial<Omit<JudgedGate, 'result'>> & { result?: Partial<GateResult>; objection?: Objection };

export async function judgeGate(loaded: LoadedInput, gate: SuiteGate, replayer: Replayer): Promise<JudgedGate> {
  const { name, kind } = gate.settings;
  const { objection, result, ...basis } = await examine(loaded, gate, replayer).catch((error): Found => {
    return { objection: faultOf(error) };
  });
  const objections = objection ? [{ ...objection, gate: name }] : [];
  return {
    ...{ receipts: [], objects: [], exceptions: [], ...basis, objections },
    result: { name, kind, inputs: gate.fingerprint, state: stateOf(objections), notes: [], ...result },
  };
}

async function examine(loaded: LoadedInput, gate: SuiteGate, replayer: Replayer): Promise<Found> {
  const { settings } = gate;
  const { refusal } = loaded.evaluation.evaluated.gates.find(({ name }) => name === settings.name) ?? {};
  if (refusal) return { objection: refusal.state === 'pending' ? { ...refusal, state: 'error' } : refusal };

  const bound = await replayer.workspace.step('bind', () => bindRecord(loaded, gate, replayer));
  const { record, records: _records, parts: _parts, ...basis } = bound;
  const result = { record: record.object, report: record.body.outcome.report };
  // A retry would take the same chunks and files in again.
  const [withdrawn] = revoked(revocationsAmong(bound.parts, loaded.trust), 'fresh_start');
  const unfit = bound.objection ?? withdrawn ?? withoutReport(record.body) ?? outdated(record.body, replayer);
  if (unfit) return { ...basis, since: undefined, result, objection: unfit };

  const { report, oldest, spot_check } = await recompute(bound, settings, replayer);
  const { remaining, waivers, receipts } = await waive(report.findings, loaded, gate, replayer);
  return {
    since: earliest(timeOf(oldest.all), bound.since),
    receipts: [...basis.receipts, ...receipts],
    objects: [...basis.objects, result.report as Digest, ...receipts.map(({ object }) => object)],
    exceptions: [...basis.exceptions, ...waivers],
    result: { ...result, findings: remaining.slice(0, MOST_FINDINGS), notes: report.notes, spot_check },
    objection: contradicted(spot_check, settings) ?? objectionOf(remaining),
  };
}

function withoutReport({
  outcome: { status, report, reason = status, remedy },
  pins,
}: RunRecord): Objection | undefined {
  if (report) return undefined;
  if (status !== 'invalid') return { state: 'error', reason, remedy };
  return { state: status, reason, remedy: pins.pushes.length > 0 ? 'fresh_start' : 'publish' };
}

/** Only the outcome of such a record can be checked, which is too little for a new decision. */
function outdated({ algorithm }: RunRecord, { rules }: Replayer): Objection | undefined {
  return (algorithm === 1) === (rules === 1) ? undefined : { state: 'error', code: 'older_algorithm' };
}

function contradicted(found: GateResult['spot_check'], { spot_check }: GateSettings): Objection | undefined {
  if (!spot_check || (found && found.disagreements <= spot_check.max_disagreements)) return undefined;
  return {
    state: 'invalid',
    code: 'spot_check',
    count: found?.disagreements,
    limit: found?.calls,
    remedy: 'fresh_start',
  };
}

function objectionOf(findings: Finding[]): Objection | undefined {
  if (findings.length === 0) return undefined;
  const failed = findings.some(({ status, certainty }) => status === 'fail' || certainty === 'proven_bad');
  return {
    state: failed ? 'failed' : 'insufficient_data',
    code: 'findings',
    count: findings.length,
    subjects: [...new Set(findings.map(({ subject }) => subject))].slice(0, MOST_SUBJECTS),
    remedy: remedyFor(findings),
  };
}
