import type { Digest } from '../../schemas/common.ts';
import type { GateResult, Receipt } from '../../schemas/decision.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { RunRecord } from '../../schemas/record.ts';
import type { Finding } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { fingerprint, sha256 } from '../evidence/digest.ts';
import { type Evaluation, evaluateAttempt } from '../gates/evaluation.ts';
import { within } from '../gates/workspace.ts';
import { demand } from '../problem.ts';
import { inputsOf } from '../releases/inputs.ts';
import { outcomeOf } from '../releases/record.ts';
import { describeFinding, describeNote } from '../report/findings.ts';
import { CLOCK_SKEW_MS, timeOf } from '../time.ts';
import { type Bound, bindRecord } from './binding.ts';
import { faultOf, type OpenDossier, type Replayer } from './dossier.ts';
import { waive } from './waivers.ts';

const MOST_REASONS = 10;

/** One gate's result, and all that it rests on. */
export interface Judgement {
  result: GateResult;
  since?: string;
  receipts: Receipt[];
  objects: Digest[];
  exceptions: Exception[];
}

export async function judgeGate(opened: OpenDossier, settings: GateSettings, replayer: Replayer): Promise<Judgement> {
  const gate = { name: settings.name, kind: settings.kind, inputs: inputsOf(settings), notes: [] };
  const nothing = { receipts: [], objects: [], exceptions: [] };
  const { refusal, attempt } = opened.evaluated.gates.find(({ name }) => name === settings.name) ?? {};
  if (refusal) return { ...nothing, result: { ...gate, state: refusal.state, reasons: [refusal.reason] } };

  try {
    const { record, standing, ...basis } = await replayer.workspace.step('bind', () =>
      bindRecord(opened, settings, attempt, replayer),
    );
    const { status, report: stated, reason = status } = record.body.outcome;
    const result = { ...gate, record: record.object, report: stated };
    if (!stated)
      return { ...basis, result: { ...result, state: status === 'invalid' ? status : 'error', reasons: [reason] } };

    const { report, oldest, spot_check } = await recompute({ record, standing }, settings, replayer);
    replayer.onReport?.(settings.name, report);
    const { remaining, waivers, receipts } = await waive(report.findings, opened, settings.name, replayer);
    const notes = [...notesOn(record.body), ...report.notes.map((note) => describeNote(settings.kind, note))];
    return {
      since: timeOf(oldest.all),
      receipts: [...basis.receipts, ...receipts],
      objects: [...basis.objects, ...receipts.map(({ object }) => object)],
      exceptions: [...basis.exceptions, ...waivers],
      result: { ...result, state: stateOf(remaining), reasons: reasonsOf(settings.kind, remaining), notes, spot_check },
    };
  } catch (error) {
    const { state, reason } = faultOf(error);
    return { ...nothing, result: { ...gate, state, reasons: [reason] } };
  }
}

/** Makes the report again from the raw observations, and demands the very same bytes. */
async function recompute(
  { record, standing }: Pick<Bound, 'record' | 'standing'>,
  settings: GateSettings,
  { objects, workspace, spotCheck, keep }: Replayer,
): Promise<Evaluation & Pick<GateResult, 'spot_check'>> {
  const { chunks, outcome, started_at } = record.body;
  const spot = settings.spot_check && spotCheck(settings, record, standing);
  const evaluation = await evaluateAttempt(record.body, settings, {
    algorithm: record.body.algorithm,
    objects,
    workspace: within(workspace, 'replay'),
    chunksFor: async () => chunks,
    inspect: spot?.inspect,
    async keep(bytes) {
      const digest = sha256(bytes);
      keep?.(bytes, digest);
      return digest;
    },
  });

  const stray = chunks.find(({ round }) => !evaluation.rounds.includes(round));
  demand(!stray, `chunk ${stray?.sha256} belongs to no round that the gate asks`);
  const borrowed = (evaluation.oldest.own ?? Number.POSITIVE_INFINITY) < Date.parse(started_at) - CLOCK_SKEW_MS;
  demand(!borrowed, 'the record holds observations from before its run began');
  const recomputed = outcomeOf(evaluation);
  demand(
    fingerprint(recomputed) === fingerprint(outcome),
    `the record says ${outcome.status} with the report ${outcome.report}, but its observations give ${recomputed.status} with ${recomputed.report}`,
  );

  const found = spot?.result();
  const agrees = !settings.spot_check || (found && found.disagreements <= settings.spot_check.max_disagreements);
  demand(agrees, `asked again, the endpoint contradicted ${found?.disagreements} of ${found?.calls} recorded answers`);
  return { ...evaluation, spot_check: found };
}

function stateOf(findings: Finding[]): GateResult['state'] {
  if (findings.length === 0) return 'approved';
  const failed = findings.some(({ status, certainty }) => status === 'fail' || certainty === 'proven_bad');
  return failed ? 'failed' : 'insufficient_data';
}

function reasonsOf(kind: string, findings: Finding[]): string[] {
  const more = findings.length - MOST_REASONS;
  const first = findings
    .slice(0, MOST_REASONS)
    .map((finding) => `${finding.subject}: ${describeFinding(kind, finding)}`.slice(0, 1000));
  return more > 0 ? [...first, `and ${more} more findings, which the report lists`] : first;
}

function notesOn({ endpoints, purpose, candidate: { reference } }: RunRecord): string[] {
  const standIn = endpoints[purpose === 'release' ? 'candidate' : 'production']?.path === 'stand-in';
  return [
    ...(standIn ? ['It was measured on a stand-in, not on the production path.'] : []),
    ...(reference ? [`Its digest is the hash of the reference ${reference}, not of its weights.`] : []),
  ];
}
