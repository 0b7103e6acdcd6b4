import type { Objection, Remedy } from '../../schemas/objection.ts';
import type { Finding } from '../../schemas/report.ts';
import { revocationOf } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { isPermanent } from '../problem.ts';
import { hasPassed, later } from '../time.ts';
import { checkCandidate, checkCredentials, suiteObjections } from './admission.ts';
import type { Facts } from './answer.ts';
import { baselineIn } from './comparisons.ts';
import { changedGates, type StoredDecision } from './decision.ts';
import type { PastEvaluation } from './history.ts';
import { lacksPush, type Plan, type PlanRequest, planAttempt } from './plan.ts';
import { uncleared } from './rule.ts';
import type { SuiteGate } from './suite.ts';

/** Nothing later in this list is of use while something earlier remains. */
const FIRST_THINGS_FIRST: Remedy[] = [
  'new_candidate',
  'fresh_start',
  'capture_baseline',
  'approve_baseline',
  'publish',
  'retry',
  'push',
  'more_cases',
];

/** Only a lack of cases can be accepted as a risk. Nothing that is proven can. */
export function isWaivable({ waivable, certainty }: Finding): boolean {
  return waivable && certainty !== 'proven_bad';
}

/** What would clear a gate's findings, as things stood when it ran. */
export function remedyFor(findings: Finding[]): Remedy {
  const firm = findings.filter((finding) => !isWaivable(finding));
  if (firm.length === 0) return 'waive';
  return FIRST_THINGS_FIRST.find((remedy) => firm.some((finding) => finding.remedy === remedy)) ?? 'retry';
}

/**
 * The next thing to do about a no. Nearly every remedy ends in a retry, so this plans that retry: if it would be
 * refused, its refusal names the way out, and if it would judge something else than the decision did, it is the way out.
 */
export function wayOut(
  objections: Objection[],
  own: PastEvaluation,
  decision: StoredDecision | undefined,
  facts: Facts,
): Objection {
  const [gravest] = objections as [Objection];
  if (!decision) return gravest;
  const { history, suite, trust, now } = facts;
  const obstacle = suiteObjections(suite, trust, now)[0] ?? unfitCandidate(own, facts);
  if (obstacle) return aboutBaselines(obstacle, facts);

  const { release, purpose, candidate } = own;
  const request = { history, context: facts.context(), release, purpose, candidate, suite: suite.body, trust, now };
  const retries = suite.gates.map((gate) => ({ gate, plan: planAttempt({ ...request, gate }) }));
  const blocked = retries.find(({ gate }) => gate.settings.name === gravest.gate);
  // Whether another release still has to go first is for the plan to say.
  const isOwn = gravest.remedy !== 'retry_other' && gravest.remedy !== 'release_in_image';
  const holds = isOwn && blocked && !wouldDiffer(blocked.plan, blocked.gate, own, decision, facts);
  if (holds && gravest.remedy === 'new_candidate') return gravest;
  const [hindrance] = retries.flatMap(({ gate, plan }) => hindranceOf(plan, { ...request, gate }) ?? []);
  return hindrance ?? (holds ? aboutBaselines(gravest, facts) : { ...gravest, remedy: 'retry' });
}

/** A capture must be told what production runs until the log says it, and only a sound baseline can be the next anchor. */
function aboutBaselines(objection: Objection, facts: Facts): Objection {
  const { gate = '', state, subjects, remedy } = objection;
  const { settings } = facts.suite.gates.find((each) => each.settings.name === gate) ?? {};
  if (!settings || gateFor(settings.kind).comparedWith !== 'baseline') return objection;
  const context = facts.context();
  const baseline = baselineIn(context, gate);
  if (remedy === 'capture_baseline' && !baseline && !context.some(({ type }) => type === 'promotion')) {
    return { ...objection, remedy: 'first_baseline' };
  }
  if (state !== 'revoked' || subjects?.[0] !== 'anchor') return objection;
  const isSound = baseline && !revocationOf(facts.trust, 'object', baseline.record);
  return { ...objection, remedy: isSound ? 'approve_baseline' : 'capture_baseline' };
}

/** What would keep a retry from being approved at a gate, however well it did. */
function hindranceOf(plan: Plan, request: PlanRequest): Objection | undefined {
  const gate = request.gate.settings.name;
  if (plan.objection) return plan.objection.state === 'pending' ? undefined : plan.objection;
  if (lacksPush(plan, request.gate)) return { state: 'insufficient_data', code: 'no_push', gate, remedy: 'push' };
  // What has not always passed outlasts a shorter freshness, and yet is too old to approve.
  const isStale = hasPassed(later(plan.since, request.suite.freshness), request.now);
  const stale: Objection = { state: 'expired', code: 'stale_answers', gate, remedy: 'fresh_start' };
  return uncleared({ ...request, target: plan.terms.target })[0] ?? (isStale ? stale : undefined);
}

/** Whether a retry would judge other evidence at a gate than the evaluation did, or by other rules. */
function wouldDiffer(
  { terms }: Plan,
  gate: SuiteGate,
  own: PastEvaluation,
  decision: StoredDecision,
  { history, suite }: Facts,
): boolean {
  const attempt = own.attempts.find((each) => each.gate === gate.settings.name);
  if (!attempt || changedGates(decision, [gate]).length > 0) return true;
  // A gate's limits are no part of its fingerprint.
  if (attempt.record?.outcome.remedy && suite.object !== decision.suite.object) return true;
  const failsAnyway = attempt.record?.outcome.proven_by?.some((cause) => cause !== 'promoted');
  const isNews = (name: string, seq: number): boolean => name === attempt.gate && seq > attempt.seq;
  return (
    (terms.inputs.comparisons !== attempt.inputs.comparisons && !failsAnyway) ||
    history.pushes.some((push) => isNews(push.gate, push.seq) && push.sandbox_image === own.candidate.sandbox_image) ||
    history.exceptions.some(({ exception, seq }) => isNews(exception.gate, seq))
  );
}

/** A newer suite or trust file may no longer allow the candidate's image, or the credentials that a gate uses. */
function unfitCandidate({ candidate }: PastEvaluation, { suite, trust, local }: Facts): Objection | undefined {
  let remedy: Remedy = 'publish';
  try {
    for (const { settings } of suite.gates) checkCredentials(settings, trust);
    remedy = 'new_candidate';
    for (const { settings } of suite.gates) checkCandidate(candidate, settings, local);
    return undefined;
  } catch (error) {
    if (!isPermanent(error)) throw error;
    return { state: 'invalid', reason: error.message, remedy };
  }
}
