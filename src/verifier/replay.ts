import type { Decision, ReplayInput } from '../../schemas/decision.ts';
import type { Objection } from '../../schemas/objection.ts';
import { expired, gravestFirst, revocationsAmong, revoked, stateOf, waiversEnd } from '../releases/decision.ts';
import { caveatsOf } from '../releases/suite.ts';
import { earliest, hasPassed, later, timeOf } from '../time.ts';
import { within } from '../workflow/workspace.ts';
import { summariseAttempts } from './attempts.ts';
import { type LoadedInput, loadInput, type Replayer } from './input.ts';
import { type JudgedGate, judgeGate } from './judge.ts';

/**
 * Decides a release from its evidence alone. The verifier signs the result, and `lockgate verify` makes it again
 * offline. What is proven wrong becomes a state; what cannot be read or understood is thrown, and decides nothing.
 */
export async function replay(input: ReplayInput, replayer: Replayer): Promise<Decision> {
  const { workspace } = replayer;
  const loaded = await loadInput(input, replayer);
  const judged: JudgedGate[] = [];
  for (const gate of loaded.scope.gates) {
    const { name } = gate.settings;
    const own = { ...replayer, workspace: within(workspace, name) };
    judged.push(await workspace.step(`judge-${name}`, () => judgeGate(loaded, gate, own)));
  }
  return decisionOf(input, loaded, judged, replayer);
}

/** The decision on an evaluation whose replay keeps failing, once its deadline has passed. It is always a no. */
export async function abandon(input: ReplayInput, replayer: Replayer, reason: string): Promise<Decision | undefined> {
  const loaded = await loadInput(input, replayer);
  const deadlines = loaded.scope.gates.map(({ settings }) => later(loaded.evaluation.at, settings.limits.deadline));
  if (!deadlines.every((deadline) => hasPassed(deadline, replayer.now))) return undefined;
  return decisionOf(input, { ...loaded, fault: { state: 'error', code: 'unverified', reason } }, [], replayer);
}

function decisionOf(input: ReplayInput, loaded: LoadedInput, judged: JudgedGate[], replayer: Replayer): Decision {
  const { trust, suite, evaluation, scope } = loaded;
  const { release, purpose, candidate } = evaluation;
  const { now, local, rules } = replayer;
  const since = earliest(timeOf(now), ...judged.map((gate) => gate.since));
  const exceptions = judged.flatMap((gate) => gate.exceptions);
  const evidence = {
    since,
    not_after: earliest(later(since, suite.body.freshness), ...waiversEnd(exceptions)),
    objects: [...new Set([suite.object, ...judged.flatMap((gate) => gate.objects)])],
  };
  const found = [...judged.flatMap((gate) => gate.objections), ...objectionsOfWhole(loaded, evidence, now)];
  // The digest's history is looked at last, as the evaluation's own faults say more.
  const fromHistory = found.length === 0 && rules > 1 ? scope.objectionsFromHistory(now) : [];
  const objections = gravestFirst([...found, ...scope.revocations, ...fromHistory]);
  const settings = scope.gates.map((gate) => gate.settings);
  return {
    ...{ project: input.project, release, purpose, candidate, rules },
    state: stateOf(objections),
    objections,
    caveats: caveatsOf(settings, candidate),
    issued_at: timeOf(now),
    not_after: earliest(evidence.not_after, suite.body.not_after, trust.not_after),
    local,
    drill: trust.drill,
    suite: { object: suite.object, revision: suite.body.revision },
    evidence,
    gates: judged.map(({ result }) => result),
    attempts: summariseAttempts(scope.attempts),
    exceptions,
    receipts: [...loaded.receipts, ...judged.flatMap((gate) => gate.receipts)],
    dossier: input,
  };
}

function objectionsOfWhole(loaded: LoadedInput, evidence: Decision['evidence'], now: number): Objection[] {
  const { trust, suite, evaluation, fault } = loaded;
  return [
    ...(fault ? [fault] : []),
    ...(evaluation.evaluated.cancelled ? [{ state: 'error', code: 'cancelled' } as const] : []),
    ...revoked(revocationsAmong(evidence.objects, trust), 'retry'),
    ...expired('trust', trust.not_after, now),
    ...expired('suite', suite.body.not_after, now),
    ...expired('evidence', evidence.not_after, now),
  ];
}
