import type { Digest } from '../../schemas/common.ts';
import type { GateResult, Receipt, ReplayInput } from '../../schemas/decision.ts';
import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { RunRecord } from '../../schemas/record.ts';
import type { Report } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { fingerprint } from '../evidence/digest.ts';
import { type Format, type Issued, SUITE, TRUST } from '../evidence/formats.ts';
import type { PublicKey } from '../evidence/keys.ts';
import type { Objects } from '../evidence/objects.ts';
import { open, openTrust, readEnvelope, type Signed } from '../evidence/signed.ts';
import type { Evaluator } from '../gates/evaluation.ts';
import { demand, isProblem } from '../problem.ts';
import { before, entriesOf, foldHistory, type History, type PastEvaluation } from '../releases/history.ts';
import { type LoadedSuite, loadSuite } from '../releases/suite.ts';
import type { Workspace } from '../workflow/workspace.ts';
import { type Scope, scopeOf } from './scope.ts';

/** The version of the rules that decisions are made under. The first judged a release by its own records alone. */
export const RULES = 2;

/** Asks the live endpoint again while a record is replayed, and says what came of it. */
export interface SpotCheck {
  inspect?: Evaluator['inspect'];
  result(): GateResult['spot_check'];
}

export interface Replayer {
  /** Must check each object against its digest. */
  objects: Objects;
  workspace: Workspace;
  root: PublicKey;
  local: boolean;
  now: number;
  rules: number;
  spotCheck(settings: GateSettings, record: Signed<RunRecord>, related: Digest[]): SpotCheck;
  /** Sees each report and page of results as the replay makes it again. */
  keep?(bytes: Uint8Array, digest: Digest): void;
  onReport?(gate: string, report: Report, stored: Report | undefined): Promise<void>;
}

/** One evaluation, with the trust file and suite that it is judged under. */
export interface LoadedInput {
  entries: Entry[];
  history: History;
  evaluation: PastEvaluation & { evaluated: EntryOf<'evaluated'> };
  trust: Trust;
  suite: LoadedSuite;
  scope: Scope;
  receipts: Receipt[];
  /** Why none of it counts. No gate is judged then. */
  fault?: Objection;
}

export async function loadInput(input: ReplayInput, { objects, root }: Replayer): Promise<LoadedInput> {
  const entries = before(input.history, input.evaluated + 1);
  const trust = openTrust(await readEnvelope(objects, input.trust), root, input.project);
  const evaluated = entriesOf(entries, 'evaluated').find(({ seq }) => seq === input.evaluated);
  const history = foldHistory(entries, evaluated?.digest ?? '');
  const began = history.evaluations.find((evaluation) => evaluation.evaluated === evaluated);
  const published = entriesOf(before(entries, began?.seq ?? 0), 'suite').at(-1);
  demand(evaluated && began && published, `the log lacks the release or the suite of entry ${input.evaluated}`);

  const envelope = await readEnvelope(objects, published.object);
  const suite = loadSuite({ envelope, object: published.object, key: '' });
  const evaluation = { ...began, evaluated };
  const scope = scopeOf({ evaluation, history, suite, trust: trust.body });
  const loaded = { entries, history, evaluation, trust: trust.body, suite, scope, receipts: [receiptOf(TRUST, trust)] };
  try {
    loaded.receipts.push(receiptOf(SUITE, open(SUITE, envelope, trust.body)));
    const { revision } = suite.body;
    demand(revision === published.revision, `the suite has revision ${revision}, not the log's`);
    checkBinding(entries, began);
    demand(scope.gates.length > 0, `the suite has no gate ${began.gate}`);
    return loaded;
  } catch (error) {
    return { ...loaded, scope: { ...scope, gates: [] }, fault: { ...faultOf(error), remedy: 'retry' } };
  }
}

function checkBinding(entries: Entry[], { digest, release, candidate }: PastEvaluation): void {
  demand(digest === candidate.digest, `the log gives ${release} more than one digest`);
  const others = entriesOf(entries, 'release').filter((entry) => entry.release === release);
  const bound = others.every((entry) => fingerprint(entry.candidate) === fingerprint(candidate));
  demand(bound, `the log binds ${release} to more than one candidate`);
}

/** Why evidence does not count. Rethrows anything that is not proof of that. */
export function faultOf(error: unknown): Objection {
  if (!isProblem(error) || !['invalid', 'too_large', 'forbidden'].includes(error.problem)) throw error;
  // A retry leaves out what a revoked key has signed, but would inherit a false record.
  return error.problem === 'forbidden'
    ? { state: 'revoked', reason: error.message, remedy: 'retry' }
    : { state: 'invalid', reason: error.message, remedy: 'fresh_start' };
}

export function receiptOf<Body extends Issued>(
  { name, role }: Format<Body>,
  { object, key, body }: Signed<Body>,
): Receipt {
  return { what: name, object, role, key, signed_at: body.issued_at };
}
