// Lockgate's promise, said once more in terms of what happened. Each function gives the clause that is broken, if one is.
import { DAY, WAIVER_DAYS, WINDOW_DAYS } from './operations.ts';

const firstBroken = (clauses) => Object.keys(clauses).find((clause) => !clauses[clause]());
const isBad = ({ quality }) => quality === 'bad' || quality === 'hidden';
const sameGate = (a, b) => a.strict === b.strict && a.policy === b.policy;

/** A yes implies the rule, and what has shipped gets its yes. */
export function checkAnswer(chronicle, id, { state, basis }) {
  const asShipped = whyNotAsShipped(chronicle, id);
  if (state !== 'approved') return asShipped ? undefined : 'what has shipped stays approved';
  const broken = basis === 'rollback' ? asShipped : whyNotOnEvidence(chronicle, id);
  return broken && `a yes (${basis}) needs that ${broken}`;
}

function whyNotOnEvidence(chronicle, id) {
  const { suite, now, kind } = chronicle;
  const own = chronicle.evaluations.findLast((each) => each.id === id);
  const { weights, place } = own;
  const since = (list) => list.filter((each) => each.weights === weights && each.step > own.step);
  const samples = countingSamples(chronicle, own);
  const [first] = samples.filter((sample) => sample.place === place);
  const passes = (sample) => !isBad(sample) && (sample.quality !== 'weak' || !suite.strict);
  const firstAt = (sample) => samples.find((each) => each.place === sample.place);
  // Such a no is about evidence under another version, which may be this release's own and waived.
  const onlyHeldBack = (later) => later.place !== place && later.complete && qualityOf(chronicle, later) === 'good';
  return firstBroken({
    'its decision is an approval': () => own.state === 'approved',
    'it was judged by the gate that the suite has now': () =>
      sameGate(own.suite, suite) && own.suite.name === suite.name,
    'nothing that it rests on is revoked': () => isUnrevoked(chronicle, own),
    'it has evidence that is fresh, stored and not set aside': () =>
      first && now - first.at < Math.min(suite.days, own.suite.days) * DAY && since(chronicle.prunes).length === 0,
    'its first evidence passes, or is undecided and waived': () =>
      passes(first) || (first.quality === 'weak' && kind === 'multilingual' && isWaived(chronicle, own)),
    'no violation was pushed': () => kind !== 'episodes' || !samples.some(isBad),
    "the digest's evidence under other versions and images passes too": () =>
      samples.every((sample) => sample.place === place || passes(firstAt(sample))),
    'it is no worse than what was in production': () =>
      kind !== 'multilingual' ||
      first.quality !== 'weak' ||
      qualityOf(chronicle, comparedWith(chronicle, own)) !== 'good',
    'no regression of the same evidence stands': () =>
      kind !== 'multilingual' ||
      !chronicle.evaluations.some((earlier) => {
        const against = comparedWith(chronicle, earlier);
        const isSame =
          earlier.ran && earlier.weights === weights && earlier.place === place && earlier.step >= first.step;
        const regressed = first.quality === 'weak' && qualityOf(chronicle, against) === 'good';
        return isSame && regressed && sameGate(earlier.suite, suite) && !isWithdrawn(chronicle, against);
      }),
    'no other digest answered under its version first': () =>
      kind !== 'multilingual' || chronicle.samples.find((sample) => sample.place === place).weights === weights,
    'the digest has not failed since': () =>
      !since(chronicle.evaluations).some((later) => later.ran && later.state === 'failed' && !onlyHeldBack(later)),
    'there has been no fresh start since': () => since(chronicle.freshStarts).length === 0,
    'every push since has been judged': () =>
      kind !== 'episodes' ||
      since(chronicle.samples).every((push) =>
        since(chronicle.evaluations).some((each) => each.ran && each.step > push.step && each.place === push.place),
      ),
  });
}

function whyNotAsShipped(chronicle, id) {
  const { promotions, evaluations, now } = chronicle;
  const promotion = promotions.findLast((each) => each.id === id);
  if (!promotion) return 'it was promoted';
  const own = promotion.on;
  const replacement = promotions.find(({ step }) => step > promotion.step);
  const failsAgain = (later) => {
    const quality = qualityOf(chronicle, later);
    const sameComparison = comparedWith(chronicle, later) === comparedWith(chronicle, own);
    const onlyRegressed = quality === 'weak' && qualityOf(chronicle, comparedWith(chronicle, later)) === 'good';
    const byItself = chronicle.kind === 'episodes' || !onlyRegressed;
    return (
      later.state === 'failed' &&
      later.complete &&
      quality !== 'good' &&
      sameGate(later.suite, own.suite) &&
      (byItself || sameComparison)
    );
  };
  return firstBroken({
    'it is in production, or inside its window': () => !replacement || now - replacement.at < WINDOW_DAYS * DAY,
    'nothing that it rests on is revoked': () => isUnrevoked(chronicle, own),
    'its waiver lasts': () => !(own.suite.strict && qualityOf(chronicle, own) === 'weak') || isWaived(chronicle, own),
    'the digest has not failed the same gate since': () =>
      !evaluations.some((later) => later.weights === own.weights && later.step > own.step && failsAgain(later)),
  });
}

/** Evidence counts until it ages out or is set aside, and what is bad does not age sooner for a shorter freshness. */
function countingSamples(chronicle, own, at = chronicle.now, days = chronicle.suite.days) {
  const ofDigest = (list) => list.filter(({ weights }) => weights === own.weights);
  const setAside = ofDigest(chronicle.freshStarts).findLast(({ step }) => step <= own.step)?.step ?? 0;
  const counts = (sample, time, freshness) => {
    const age = time - sample.at;
    if (isBad(sample) && age < sample.days * DAY) return true;
    return age < freshness * DAY && !ofDigest(chronicle.prunes).some(({ step }) => step > sample.step);
  };
  return ofDigest(chronicle.samples).filter(
    (sample) => sample.step >= setAside && counts(sample, at, days) && counts(sample, own.at, own.suite.days),
  );
}

/** Of the evidence that an evaluation judged. A retry gets an answer to what was flaky. */
function qualityOf(chronicle, evaluation) {
  if (!evaluation) return undefined;
  const { step, at, suite, weights, place } = evaluation;
  const then = { ...chronicle, prunes: chronicle.prunes.filter((each) => each.step < step) };
  const samples = countingSamples(then, evaluation, at, suite.days);
  const taken = samples.filter((sample) => sample.place === place && sample.step <= step);
  // What has failed once outlasts a shorter freshness, even if it is only weak.
  const last = chronicle.samples.findLast(
    (each) => each.weights === weights && each.place === place && each.step <= step,
  );
  const quality = chronicle.kind === 'episodes' && taken.some(isBad) ? 'bad' : (taken[0] ?? last)?.quality;
  return quality === 'flaky' ? 'good' : quality;
}

/** The evaluation that the last unrevoked promotion shipped on. */
function comparedWith({ promotions, revoked, revokedRecords }, { step }) {
  const known = (list) => list.filter((each) => each.step < step);
  const then = { revoked: known(revoked), revokedRecords: known(revokedRecords) };
  return known(promotions).findLast((each) => each.id && !isWithdrawn(then, each.on))?.on;
}

function isWithdrawn({ revoked, revokedRecords }, evaluation) {
  return (
    revoked.some(({ weights }) => weights === evaluation.weights) || revokedRecords.some(({ of }) => of === evaluation)
  );
}

function isUnrevoked(chronicle, own) {
  const restsOn = [
    own,
    comparedWith(chronicle, own),
    ...own.inherited.map((step) => chronicle.evaluations.find((each) => each.step === step)),
  ];
  return (
    !chronicle.revoked.some(({ weights }) => weights === own.weights) &&
    !chronicle.revokedRecords.some(({ of }) => restsOn.includes(of)) &&
    !chronicle.revokedPolicies.some((policy) => sameGate(policy, own.suite))
  );
}

function isWaived({ waivers, now }, own) {
  const covers = ({ weights, gate, step }) => weights === own.weights && gate === own.suite.name && step <= own.step;
  return waivers.some((waiver) => covers(waiver) && now - waiver.at < WAIVER_DAYS * DAY);
}

/** Adding bad evidence never turns a no into a yes. */
export function checkMonotone(operation, effect, before, after) {
  if (!isBad(operation) || !(operation.do === 'push' || effect?.drew)) return undefined;
  const turned = [...before.keys()].find(
    (id) => before.get(id).state !== 'approved' && after.get(id).state === 'approved',
  );
  return turned && `bad evidence turned ${turned} into a yes`;
}

/** Following the next command never leads back to the same answer. */
export function checkProgress(answers) {
  const gists = answers.map(({ state, reasons, next }) => JSON.stringify([state, reasons, next]));
  return new Set(gists).size < gists.length ? `the next command leads back to ${gists.at(-1)}` : undefined;
}

/** Only what is proven bad, revoked, or under another digest's version is told to make way for another candidate. */
export function checkGivingUp(chronicle, id) {
  const own = chronicle.evaluations.findLast((each) => each.id === id);
  const samples = chronicle.samples.filter(({ weights, place }) => weights === own.weights && place === own.place);
  const isAnswered = chronicle.kind === 'multilingual';
  const regressed = qualityOf(chronicle, comparedWith(chronicle, own)) === 'good';
  const isProven = samples.some(
    (each) => isBad(each) || (each.quality === 'weak' && (isAnswered ? regressed : own.suite.strict)),
  );
  const isTaken =
    isAnswered && chronicle.samples.some(({ weights, place }) => place === own.place && weights !== own.weights);
  const isRevoked = chronicle.revoked.some(({ weights }) => weights === own.weights);
  return isProven || isTaken || isRevoked ? undefined : `the advice gives up on ${id}`;
}

/** An undecided candidate can be waived, and one that has only ever done well is approved, whatever was revoked before it. */
export function checkGrants(chronicle, operation, effect, answer) {
  const own = chronicle.evaluations.at(-1);
  if (!effect?.decided?.ran || chronicle.revokedRecords.length > 0 || answer.state === 'approved') return undefined;
  const samples = chronicle.samples.filter(({ weights }) => weights === own.weights);
  const only = (quality) =>
    samples.length === 1 &&
    samples[0].quality === quality &&
    samples[0].at === chronicle.now &&
    samples[0].place === own.place;
  if (chronicle.freshStarts.length > 0) return undefined;
  if (only('good')) return 'a good candidate is approved';
  const regressed = chronicle.kind === 'multilingual' && qualityOf(chronicle, comparedWith(chronicle, own)) === 'good';
  const excused = !own.suite.strict || operation.do === 'waive';
  return only('weak') && !regressed && excused
    ? 'a weak candidate passes the easy suite, and can be waived under the strict one'
    : undefined;
}
