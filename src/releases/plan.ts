import type { Digest } from '../../schemas/common.ts';
import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { Pins, Purpose } from '../../schemas/record.ts';
import { fingerprint } from '../evidence/digest.ts';
import { revocationOfRelease } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { earliest, timeOf } from '../time.ts';
import { type Compared, comparedWith, comparedWithBaseline, comparisonsOf, isWithdrawn } from './comparisons.ts';
import { countedAt, type Evidence, type Situation } from './evidence.ts';
import { isAnswered, type PastAttempt } from './history.ts';
import { isSameGate } from './lineage.ts';
import { outstanding } from './outcomes.ts';
import { outOfAttempts, uncleared } from './rule.ts';
import { restsOnVersion, sameInputs, targetOf } from './suite.ts';
import { versionObjection } from './versions.ts';

export interface PlanRequest extends Omit<Situation, 'target'> {
  release: string;
  purpose: Purpose;
  /** The entries about other digests that bear on this one: promotions, baselines, and uses of its version. */
  context: readonly Entry[];
}

/** What the log says of an attempt, so that later ones can be planned from the log alone. */
export type Terms = Pick<
  EntryOf<'attempt'>,
  'target' | 'inputs' | 'freshness' | 'pushes' | 'pushed' | 'gates' | 'against' | 'reply_form'
>;

export interface Plan {
  pins: Pins;
  terms: Terms;
  /** Why the attempt may not begin: for now if it is `pending`, and otherwise at all. */
  objection?: Objection;
  freshStarts: EntryOf<'exception'>[];
  /** The date of the oldest evidence that the run takes in. */
  since: string;
  /** The records of every attempt on evidence that counts. A spot check that one of them failed stands. */
  records: Digest[];
}

/** What a new attempt must take in. The project asks before it begins one, and the verifier asks again afterwards. */
export function planAttempt(request: PlanRequest): Plan {
  const situation = { ...request, target: targetOf(request.gate, request.candidate) };
  return (request.purpose === 'release' ? planRelease : planSampling)(situation);
}

function planRelease(situation: Situation & PlanRequest): Plan {
  const { history, gate, candidate, context, trust, now } = situation;
  const production = comparedWith(context, gate, trust);
  const counted = countedAt(situation);
  const inherited = counted.evidence.filter((evidence) => evidence.inherited);
  const objectsOf = (type: Evidence['entry']['type']): Digest[] =>
    inherited.filter(({ entry }) => entry.type === type).map(({ object }) => object);
  // Only a baseline gets this far when its model is revoked, since production may well still run that model.
  const revoked = production.some(({ release, digest }) => revocationOfRelease(trust, release, digest));
  const against = revoked ? [] : production;
  const pins: Pins = {
    inherits: objectsOf('attempt'),
    pushes: objectsOf('push'),
    comparisons: comparisonsOf(against, gate.settings),
    baseline_revoked: revoked ? true : undefined,
  };
  const terms = termsOf(situation, pins, against);

  const running = history.attempts.find(({ kind, record }) => kind === gate.settings.kind && !record);
  // Evidence that is there already may always be scored, or two releases could wait for each other. The verifier still objects.
  const [other] = inherited.length > 0 ? [] : uncleared(situation, counted);
  const objection =
    (running && { state: 'pending' as const, code: 'digest_busy' as const, release: running.release }) ??
    (restsOnVersion(gate.settings) ? versionObjection(history, candidate.version, context) : undefined) ??
    other ??
    mixedPushes(inherited) ??
    comparisonChanged(outstanding(attemptsOn(counted.evidence), gate), terms, situation) ??
    replyFormChanged(outstanding(attemptsOn(inherited), gate), terms) ??
    outOfAttempts(attemptsOn(inherited), gate.settings.limits.max_attempts);
  return {
    pins,
    terms,
    objection: objection && { ...objection, gate: gate.settings.name },
    freshStarts: counted.freshStarts,
    since: earliest(timeOf(now), ...inherited.map(({ since }) => since)),
    records: [...pins.inherits, ...attemptsOn(counted.evidence).flatMap(({ record }) => record?.object ?? [])],
  };
}

/** A sampling of production exists to take fresh answers, so only its own stand. */
function planSampling(situation: Situation & PlanRequest): Plan {
  const { history, release, purpose, candidate, context, gate, now } = situation;
  const against = comparedWithBaseline(context, gate);
  const own = history.evaluations.flatMap((evaluation) => (evaluation.release === release ? evaluation.attempts : []));
  const inherits = own.filter(isAnswered).flatMap(({ record }) => record?.object ?? []);
  const pins = { inherits, pushes: [], comparisons: comparisonsOf(against, gate.settings) };
  // Under a mistyped digest, what production shows would count against another model, or none.
  const isKnown = history.evaluations.some(
    (each) => each.candidate.version === candidate.version && each.decision?.state === 'approved',
  );
  const isChecked = purpose === 'capture' && !isKnown && restsOnVersion(gate.settings);
  const taken = isChecked ? versionObjection(history, candidate.version, context) : undefined;
  const objection = taken && { ...taken, gate: gate.settings.name };
  return {
    pins,
    terms: termsOf(situation, pins, against),
    objection,
    freshStarts: [],
    since: timeOf(now),
    records: [],
  };
}

function termsOf({ gate, target, suite }: Situation, pins: Pins, [first]: Compared[]): Terms {
  const against = first && {
    release: first.release,
    digest: first.digest,
    version: first.version,
    record: first.record,
  };
  const replyForm = gateFor(gate.settings.kind).replyForm?.(gate.settings);
  return {
    target,
    inputs: { ...gate.inputs, comparisons: fingerprint(pins.comparisons) },
    freshness: suite.freshness,
    pushes: pins.pushes.length,
    pushed: pins.pushes,
    gates: gate.ofKind,
    against,
    reply_form: replyForm && fingerprint(replyForm),
  };
}

/** An episode's first run stands, so of the pushes to two gates, the one could hide the other. */
function mixedPushes(inherited: Evidence[]): Objection | undefined {
  const pushes = inherited.flatMap(({ entry }) => (entry.type === 'push' ? entry : []));
  const isMixed = pushes.some((push, at) => !isSameGate(push, pushes[at - 1] ?? push));
  return isMixed ? { state: 'error', code: 'mixed_pushes', remedy: 'fresh_start' } : undefined;
}

/** Whoever reports promotions chooses what a run is compared with, and could pick something weaker. */
function comparisonChanged(attempts: PastAttempt[], terms: Terms, { trust }: Situation): Objection | undefined {
  const regression = attempts.findLast(({ record, inputs, against }) => {
    // The first algorithm did not say what proved a failure.
    const { proven_bad, proven_by } = record?.outcome ?? {};
    const regressed = proven_by?.includes('promoted') ?? proven_bad;
    const stands = regressed && !(against && isWithdrawn(against, trust));
    // An edit may call for a new baseline or anchor, but not for another model in production.
    const isOther = sameInputs(inputs, terms.inputs)
      ? inputs.comparisons !== terms.inputs.comparisons
      : against && (against.digest !== terms.against?.digest || against.version !== terms.against.version);
    return stands && isOther;
  });
  return (
    regression && { state: 'failed', code: 'comparison_changed', release: regression.release, remedy: 'fresh_start' }
  );
}

/** Answers that did not pass could now be read as no answers, and asked for again. Only those that were lacking may be. */
function replyFormChanged(attempts: PastAttempt[], { reply_form, inputs }: Terms): Objection | undefined {
  const failure = attempts.findLast(({ record, ...then }) => {
    const { report, complete, proven_bad } = record?.outcome ?? {};
    // 0.1.0 did not log the form, so any change of the settings may be one.
    const isSame = then.reply_form ? then.reply_form === reply_form : then.inputs.settings === inputs.settings;
    return reply_form && !isSame && (!report || complete || proven_bad);
  });
  return failure && { state: 'failed', code: 'reply_form_changed', release: failure.release, remedy: 'fresh_start' };
}

function attemptsOn(evidence: Evidence[]): PastAttempt[] {
  return [...new Set(evidence.flatMap(({ attempts }) => attempts))].sort((a, b) => a.seq - b.seq);
}

/** Whether a run would have nothing to judge until the sandbox pushes. */
export function lacksPush({ pins }: Plan, { settings }: Situation['gate']): boolean {
  return pins.pushes.length === 0 && Boolean(gateFor(settings.kind).awaitsPush?.(settings));
}
