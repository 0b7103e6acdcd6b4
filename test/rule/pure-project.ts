// A project with nothing but a log in memory. The rules are Lockgate's own; runs and signatures are played.
import assert from 'node:assert/strict';
import { Suite } from '../../schemas/suite.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { keyId } from '../../src/evidence/keys.ts';
import { revocationOf, revocationOfRelease } from '../../src/evidence/trust.ts';
import { isRefusal } from '../../src/problem.ts';
import { suiteObjections } from '../../src/releases/admission.ts';
import { answerGate } from '../../src/releases/answer.ts';
import { expired, gravestFirst, stateOf, waiversEnd } from '../../src/releases/decision.ts';
import { before, digestOf as digestIn, evaluationOf, foldHistory } from '../../src/releases/history.ts';
import { planAttempt } from '../../src/releases/plan.ts';
import { admitPush } from '../../src/releases/pushes.ts';
import { outcomeOf } from '../../src/releases/record.ts';
import { isWaivable, remedyFor } from '../../src/releases/remedy.ts';
import { isSpent } from '../../src/releases/retention.ts';
import { objectionsTo } from '../../src/releases/rule.ts';
import { END, readContext, readForReplay, readHistory, trustAt } from '../../src/releases/selection.ts';
import { gatesOf } from '../../src/releases/suite.ts';
import { nextStep } from '../../src/report/remedies.ts';
import { earliest, hasPassed, later, timeOf } from '../../src/time.ts';
import { FIRST_SUITE } from './chronicle.ts';
import { candidateOf, DAY, digestOf, IMAGES, WAIVER_DAYS, WINDOW_DAYS } from './operations.ts';

const public_key = Buffer.alloc(32).toString('base64');
const key = keyId(public_key);
const keys = ['policy', 'evaluator', 'verifier', 'risk', 'sandbox'].map((role) => ({ role, public_key }));
const FAR = timeOf(9999 * DAY);
const suites = new Map();

function suiteFor(kind, choice) {
  const id = JSON.stringify([kind, choice]);
  if (suites.has(id)) return suites.get(id);
  const policy = sha256(`${choice.strict} ${choice.policy}`);
  const own = {
    multilingual: {
      files: { policy, corpus: policy.replace(/./g, '0') },
      endpoints: { candidate: { url: 'https://a.example/{version}', path: 'production' } },
    },
    episodes: { files: { policy, population: policy.replace(/./g, '0') }, sandbox_images: IMAGES },
  };
  const gates = [{ name: choice.name, kind, limits: { max_attempts: 2 }, ...own[kind] }];
  const body = Suite.parse({
    project: 'p',
    revision: 1,
    issued_at: timeOf(0),
    not_after: FAR,
    freshness: `${choice.days}d`,
    gates,
  });
  return suites.set(id, { body, object: id, key, gates: gatesOf(body), choice }).get(id);
}

export class PureProject {
  entries = [];
  now = 0;
  trust = { keys, revocations: [], credentials: [], not_after: FAR };
  /** Decisions, and what each record and push holds, by object. */
  objects = new Map();

  constructor(kind) {
    this.kind = kind;
    this.suite = suiteFor(kind, FIRST_SUITE);
  }

  fork() {
    return Object.assign(Object.create(PureProject.prototype), this, {
      entries: [...this.entries],
      objects: new Map(this.objects),
    });
  }

  /** What the selections read a log through. */
  get log() {
    const { entries } = this;
    const between = (type, after, end, limit = END) =>
      entries.filter((e) => e.type === type && e.seq > after && e.seq < end).slice(0, limit);
    return {
      between,
      about: (digest, end = END) => entries.filter((e) => digestIn(e) === digest && e.seq < end),
      latest: (type, end = END) => between(type, 0, end).at(-1),
      baselinesAt: () => [],
      digestsOf: (version) => [
        ...new Set(
          between('release', 0, END)
            .filter((e) => e.candidate.version === version)
            .map((e) => e.digest),
        ),
      ],
    };
  }

  append(event) {
    const entry = { seq: this.entries.length + 1, at: timeOf(this.now), ...event };
    this.entries.push(entry);
    return entry;
  }

  keep(content) {
    this.objects.set(`object-${this.objects.size}`, content);
    return `object-${this.objects.size - 1}`;
  }

  candidate(id) {
    return this.entries.find((entry) => entry.type === 'release' && entry.release === id).candidate;
  }

  answer(id) {
    const { log, suite, trust, now } = this;
    const candidate = this.candidate(id);
    const history = readHistory(log, candidate.digest);
    const facts = { history, suite, trust, now, local: false, decision: (object) => this.objects.get(object) };
    return answerGate(
      {
        ...facts,
        rollbackWindowAt: () => `${WINDOW_DAYS}d`,
        context: () => readContext(log, candidate, history, trust),
      },
      id,
    );
  }

  ask(id) {
    const { state, basis, objections, next } = this.answer(id);
    const reasons = objections.map(({ code, reason, subjects }) => [code, reason, subjects]);
    return { release: id, state, basis, reasons, next: next && nextStep(next, { id, candidate: this.candidate(id) }) };
  }

  async perform(operation, { step }) {
    return OPERATIONS[operation.do](this, { ...operation, step: step + 1 });
  }

  except(id, exception) {
    const { digest } = this.candidate(id);
    const common = { digest, gate: this.suite.choice.name, not_after: timeOf(this.now + WAIVER_DAYS * DAY) };
    this.append({
      type: 'exception',
      digest,
      exception: { ...common, ...exception },
      object: this.keep({}),
      key,
      kind: this.kind,
      gates: this.suite.gates[0].ofKind,
    });
  }

  revoke(revocation) {
    if (!revocation.id || revocationOf(this.trust, revocation.kind, revocation.id)) return undefined;
    this.trust = { ...this.trust, revocations: [...this.trust.revocations, { ...revocation, reason: 'x' }] };
    return this.append({ type: 'revocation', revocation });
  }

  evaluate({ id, quality, step }, candidate = this.candidate(id)) {
    const { suite, trust, now, kind } = this;
    const { digest } = candidate;
    if (revocationOfRelease(trust, id, digest) || suiteObjections(suite, trust, now).length > 0) return undefined;
    const [gate] = suite.gates;
    const { name } = gate.settings;
    const subject = { release: id, purpose: 'release', candidate };
    this.append({ type: 'release', digest, ...subject });

    const request = { ...subject, suite: suite.body, gate, trust, now };
    const history = readHistory(this.log, digest);
    const plan = planAttempt({ ...request, history, context: readContext(this.log, candidate, history, trust) });
    const attempt =
      !plan.objection && this.append({ type: 'attempt', digest, ...subject, gate: name, kind, ...plan.terms });
    const run = attempt && this.run(plan, quality, step);
    if (run)
      this.append({ type: 'record', digest, attempt: attempt.seq, outcome: run.outcome, object: run.object, key });
    const gates = [{ name, attempt: attempt?.seq, refusal: plan.objection }];
    const evaluated = this.append({ type: 'evaluated', digest, release: id, cancelled: false, gates });

    // The verifier agrees: it plans the attempt again from its own selection of the log, and so would the whole log.
    const selected = readForReplay(this.log, evaluated, trust);
    for (const entries of attempt ? [selected, this.entries] : []) {
      const context = before(entries, attempt.seq);
      assert.deepEqual(
        planAttempt({ ...request, context, history: foldHistory(context, digest), trust: trustAt(trust, context) }),
        plan,
      );
    }
    const decision = this.decide(id, plan, run, foldHistory(selected, digest));
    const { state } = decision;
    this.append({
      type: 'decision',
      digest,
      release: id,
      state,
      gates: { [name]: decision.gates[0].state },
      object: decision.object,
    });
    if (state === 'approved') assert.equal(this.answer(id).state, state, 'the gate route agrees with the verifier');
    const inherited = plan.pins.inherits.map((object) => this.objects.get(object).step);
    return { drew: run?.drew, decided: { state, ran: Boolean(run), complete: run?.outcome?.complete, inherited } };
  }

  /** Plays the gate: the first answers stand, and so does any violation. A run that was cut short lacks one case. */
  run({ pins }, offered, step) {
    const taken = [...pins.inherits, ...pins.pushes].map((object) => this.objects.get(object));
    const first = taken.find(({ drew }) => drew);
    const asks = this.kind === 'multilingual' && !(first && taken.some(({ answersLast }) => answersLast));
    const drew = asks && !first;
    const whole = !asks || (offered !== 'flaky' && offered !== 'hidden');
    const violated = this.kind === 'episodes' && taken.some((each) => each.quality === 'bad');
    const drawn = drew ? ({ hidden: 'bad', flaky: 'good' }[offered] ?? offered) : undefined;
    const quality = violated ? 'bad' : (first?.quality ?? drawn);
    const object = this.keep({ quality, drew, answersLast: asks && whole, step });
    const own = asks ? this.now : undefined;
    if (asks && offered === 'hidden')
      return { object, drew, outcome: { status: 'error', complete: false, observed_since: timeOf(own) } };

    const { strict } = this.suite.choice;
    const compared = this.kind === 'multilingual' && this.objects.get(pins.comparisons[0]?.record)?.quality;
    const proven = { subject: 's', status: 'fail', certainty: 'proven_bad', remedy: 'new_candidate' };
    const undecided = { ...proven, certainty: 'undecided', waivable: true, remedy: 'more_cases' };
    const findings = [
      quality === 'bad' && proven,
      quality === 'weak' && strict && (this.kind === 'episodes' ? proven : undecided),
      quality !== 'good' && compared === 'good' && { ...proven, against: 'promoted' },
      !whole && { ...proven, certainty: 'unmeasured', remedy: 'retry' },
      !quality && { ...proven, status: 'insufficient_data', certainty: 'unmeasured', remedy: 'push' },
    ].filter(Boolean);
    const report = { status: findings[0]?.status ?? 'pass', findings };
    const outcome = outcomeOf({ report, reportDigest: 'report', complete: whole && Boolean(quality), oldest: { own } });
    return { object, drew, outcome, findings };
  }

  decide(id, plan, run, history) {
    const { suite, trust, now } = this;
    const { settings, fingerprint } = suite.gates[0];
    const gate = settings.name;
    const covers = ({ exception }) =>
      exception.kind === 'waiver' && exception.gate === gate && !hasPassed(exception.not_after, now);
    const waiver = run?.findings?.some(isWaivable) && history.exceptions.findLast(covers)?.exception;
    const remaining = run?.findings?.filter((finding) => !(waiver && isWaivable(finding)));
    const state = remaining?.some(({ status }) => status === 'fail') ? 'failed' : 'insufficient_data';
    const found = remaining?.length > 0 && {
      state,
      code: 'findings',
      subjects: ['s'],
      remedy: remedyFor(remaining),
      gate,
    };
    const ofGate = [plan.objection ?? (remaining ? found : { state: 'error', code: 'cancelled' })].filter(Boolean);

    const exceptions = waiver ? [waiver] : [];
    const { inherits, pushes, comparisons } = plan.pins;
    const objects = [
      settings.files.policy,
      run?.object,
      ...inherits,
      ...pushes,
      ...comparisons.map(({ record }) => record),
    ];
    const since = run ? plan.since : timeOf(now);
    const evidence = {
      since,
      not_after: earliest(later(since, suite.body.freshness), ...waiversEnd(exceptions)),
      objects,
    };
    const own = [...ofGate, ...expired('evidence', evidence.not_after, now)];
    const moment = { history, suite: suite.body, gates: suite.gates, trust, now };
    const objections = gravestFirst(own.length > 0 ? own : objectionsTo(evaluationOf(history, id), moment));
    const gates = [{ name: gate, kind: this.kind, inputs: fingerprint, state: stateOf(ofGate), record: run?.object }];
    const decision = { release: id, candidate: this.candidate(id), state: stateOf(objections), objections, gates };
    return Object.assign(decision, { evidence, exceptions, receipts: [], key, object: this.keep(decision) });
  }
}

const OPERATIONS = {
  release: (project, operation) =>
    project.evaluate(operation, candidateOf(project.kind, operation.weights, operation.place)),
  retry: (project, operation) => project.evaluate(operation),
  waive(project, operation) {
    if (!project.entries.some(({ release }) => release === operation.id)) return undefined;
    project.except(operation.id, { kind: 'waiver' });
    return project.evaluate(operation) ?? {};
  },
  setAside(project, { id }) {
    project.except(id, { kind: 'fresh_start', through: project.entries.length });
    return {};
  },
  freshStart: (project, operation) => OPERATIONS.setAside(project, operation) && (project.evaluate(operation) ?? {}),

  publish(project, { do: _, step: _step, ...change }) {
    let choice = { ...project.suite.choice, ...change };
    const isRevoked = () => suiteObjections(suiteFor(project.kind, choice), project.trust, project.now).length > 0;
    while (isRevoked()) choice = { ...choice, policy: choice.policy + 1 };
    project.suite = suiteFor(project.kind, choice);
    return { suite: choice };
  },

  push(project, { weights, place, quality, again }) {
    const { suite, trust, now, objects } = project;
    const { digest, sandbox_image } = candidateOf(project.kind, weights, place);
    const history = readHistory(project.log, digest);
    const last = again && history.pushes.findLast((push) => push.sandbox_image === sandbox_image);
    if (again && !last) return undefined;
    const content = last
      ? objects.get(last.object)
      : { quality, drew: true, files: { events: [`run-${objects.size}`] } };
    const body = { digest, gate: suite.choice.name, sandbox_image, issued_at: timeOf(now), files: content.files };
    const earlierFiles = new Map(history.pushes.map(({ object }) => [object, objects.get(object).files]));
    try {
      const entry = admitPush(
        { body, object: project.keep(content), key },
        { history, suite, trust, now, earlierFiles },
      );
      return entry && project.append(entry);
    } catch (error) {
      if (!isRefusal(error, 'conflict')) throw error;
    }
  },

  promote(project, { id }) {
    const { state, basis, decision, promotion } = project.answer(id);
    const isKnown = !promotion?.replacedAt && project.log.latest('promotion')?.decision === decision?.object;
    if (state !== 'approved' || isKnown) return undefined;
    const { gates, object, candidate } = decision;
    project.append({ type: 'promotion', digest: candidate.digest, release: id, decision: object, gates });
    return { onEvidence: basis === 'evidence' };
  },
  readBack(project) {
    const { release } = project.log.latest('promotion') ?? {};
    return release && project.append({ type: 'sighting', gate: 'first', release, result: 'other_version' });
  },

  revokeRelease: (project, { id }) => project.revoke({ kind: 'release', id, digest: project.candidate(id).digest }),
  revokePolicy: (project) => project.revoke({ kind: 'object', id: project.suite.body.gates[0].files.policy }),
  revokeRecord(project, { id }) {
    const { attempts } = evaluationOf(readHistory(project.log, project.candidate(id).digest), id);
    return project.revoke({ kind: 'object', id: attempts[0]?.record.object });
  },

  prune(project) {
    const cutoff = project.now - project.suite.choice.days * DAY;
    const pruned = ['x', 'y'].filter((weights) => {
      const entries = project.log.about(digestOf(weights));
      return (
        entries.length > 0 &&
        entries.at(-1).type !== 'pruned' &&
        isSpent(foldHistory(entries, digestOf(weights)), cutoff, project.now)
      );
    });
    for (const weights of pruned) project.append({ type: 'pruned', candidate: digestOf(weights) });
    return pruned.length > 0 ? { pruned } : undefined;
  },
  wait(project, { days }) {
    project.now += days * DAY;
    return {};
  },
};
