import { DurableObject } from 'cloudflare:workers';
import type { PartOf } from '../../schemas/api.ts';
import type { CaptureRequest } from '../../schemas/baseline.ts';
import type { Candidate } from '../../schemas/candidate.ts';
import type { Digest } from '../../schemas/common.ts';
import type { Envelope } from '../../schemas/envelope.ts';
import type { Production } from '../../schemas/production.ts';
import type { DecisionSummary, GateAnswer, ReleaseStatus } from '../../schemas/release.ts';
import type { Scope, Token } from '../../schemas/trust.ts';
import type { Check, CheckIn, PrunePage, PruneRequest } from '../../schemas/upkeep.ts';
import type { FlaggerHook, Source } from '../../schemas/webhooks.ts';
import type { Outline } from '../../src/baselines/history.ts';
import { type Issued, LOG_HEAD } from '../../src/evidence/formats.ts';
import { openTrust, type Signed, sign } from '../../src/evidence/signed.ts';
import { authorise, checkSuccessor } from '../../src/evidence/trust.ts';
import { demand } from '../../src/problem.ts';
import { checkDates } from '../../src/releases/admission.ts';
import type { StoredEvaluation } from '../../src/releases/evaluation.ts';
import { summaryOf } from '../../src/report/answer.ts';
import { expiryOf, timeOf } from '../../src/time.ts';
import type { WebhookRequest } from '../../src/webhooks/signatures.ts';
import { Signal } from '../../src/workflow/signal.ts';
import { Alarm } from '../alarm.ts';
import { bucketOf, type Env, evaluatorKeyOf } from '../env.ts';
import { rootKeyOf } from '../settings.ts';
import { advanceBaselines, runAlarmTasks, runCronTasks } from './alarm-tasks.ts';
import { Baselines } from './baselines.ts';
import { checkUp, noteCheckIn } from './checkup.ts';
import type { Listing } from './evaluation-store.ts';
import { Ledger } from './ledger.ts';
import { productionOf, SIGHTINGS } from './production.ts';
import { promote } from './promotions.ts';
import { Pruner } from './pruner.ts';
import { pushIntake } from './pushes.ts';
import type { FinishedAttempt } from './runs.ts';
import { type Services, servicesFor } from './services.ts';
import { admit, commitTrust, DECISIONS, EXCEPTIONS, type Intake, SUITES } from './statements.ts';
import { answerFlagger } from './webhooks/flagger.ts';
import type { Received } from './webhooks/inbox.ts';

type Published = PartOf<'putSuite', 'response'>;

/** One project's trust file, suite, releases and log, in one place, so that one read settles the gate's answer. */
export class Project extends DurableObject<Env> {
  readonly #alarm = new Alarm(this.ctx.storage, 'project');
  readonly #changes = new Signal();
  #stored = Ledger.open(this.ctx.storage);
  #made: Services | undefined;

  /** The token, if it has one of the scopes. Every other method takes its caller to have asked this first. */
  authorise(tokenHash: Digest, scopes: readonly Scope[]): Token {
    const now = Date.now();
    // Replacing the root key disowns every trust file that the old one signed.
    const trust = this.#stored?.trust.root === rootKeyOf(this.env) ? this.#stored.trust.body : undefined;
    const token = authorise(trust, tokenHash, scopes, now);
    const lapse =
      !scopes.some((scope) => scope === 'gate' || scope === 'read') &&
      expiryOf('the trust file', trust?.not_after ?? '', now);
    demand(!lapse, `${lapse}; run lockgate renew trust`, 'forbidden');
    return token;
  }

  gate(tokenHash: Digest, id: string, digest?: string): GateAnswer {
    this.authorise(tokenHash, ['gate']);
    return this.#services.answers.gate(id, Date.now(), digest);
  }

  async putTrust(project: string, envelope: Envelope): Promise<Published> {
    const root = rootKeyOf(this.env);
    const trust = { ...openTrust(envelope, root, project), root };
    const isNew = (): boolean => {
      if (this.#stored?.trust.object === trust.object) return false;
      if (this.#stored) checkSuccessor(this.#stored.trust.body, trust.body);
      checkDates('trust file', trust.body, Date.now());
      return true;
    };
    if (isNew()) await bucketOf(this.env, project).keepSigned(trust);
    if (isNew()) {
      const previous = this.#stored?.trust;
      this.#stored ??= Ledger.create(this.ctx.storage, trust);
      commitTrust(trust, previous, this.#stored, Date.now());
      this.#changed();
    }
    return { revision: trust.body.revision, object: trust.object };
  }

  trust(): Envelope {
    return this.#ledger.trust.envelope;
  }

  async putSuite(envelope: Envelope): Promise<Published> {
    const { body, object } = await this.#admit(SUITES, envelope);
    return { revision: body.revision, object };
  }

  suite(): Envelope {
    return this.#ledger.currentSuite().envelope;
  }

  /** The digests of the latest suites, newest first. */
  suites(limit: number): Digest[] {
    return this.#ledger.log.recent('suite', limit).map(({ object }) => object);
  }

  async addException(envelope: Envelope): Promise<Digest> {
    return (await this.#admit(EXCEPTIONS, envelope)).object;
  }

  async addPush(envelope: Envelope): Promise<Digest> {
    return (await this.#admit(await pushIntake(envelope, this.#ledger, this.env), envelope)).object;
  }

  async addDecision(envelope: Envelope): Promise<Digest> {
    const commit: typeof DECISIONS.commit = (decision, ledger, now) => {
      DECISIONS.commit(decision, ledger, now);
      // In the same transaction, so that whoever waits for the retry never sees the release decided.
      this.#services.evaluations.beginQueuedRetry(decision.body.release, now);
    };
    return (await this.#admit({ ...DECISIONS, commit }, envelope)).object;
  }

  log(after: number): PartOf<'getLog', 'response'> {
    const { log, project } = this.#ledger;
    const lines = log.linesAfter(after);
    const head = log.head(after + lines.length);
    const { envelope } = sign(LOG_HEAD, { ...head, project, issued_at: timeOf(Date.now()) }, evaluatorKeyOf(this.env));
    return { lines, head: envelope, more: head.size < log.head().size };
  }

  submit(id: string, candidate: Candidate): ReleaseStatus {
    return this.#after(this.#services.evaluations.submit(id, candidate, Date.now()));
  }

  retry(id: string): ReleaseStatus {
    return this.#after(this.#services.evaluations.retry(id, Date.now()));
  }

  cancel(id: string): ReleaseStatus {
    return this.#after(this.#services.evaluations.cancel(id));
  }

  promote(id: string, digest: string): ReleaseStatus {
    try {
      return this.#statusOf(promote(this.#services, id, digest, Date.now()));
    } finally {
      this.#changed();
    }
  }

  finishAttempt(id: string, finished: FinishedAttempt): void {
    this.#services.runs.finish(id, finished, Date.now());
    this.#changed();
  }

  /** With `waitMs`, a pending release is reported at the project's next change, or when that time is up. */
  async status(id: string, waitMs = 0, seen?: ReleaseStatus['stage']): Promise<ReleaseStatus> {
    const { stage } = this.#ledger.evaluations.get(id);
    if (waitMs > 0 && stage !== 'decided' && stage === (seen ?? stage)) await this.#changes.wait(waitMs);
    return this.#statusOf(this.#ledger.evaluations.get(id));
  }

  list(listing: Listing): PartOf<'listReleases', 'response'> {
    const { releases, before } = this.#ledger.evaluations.releases(listing);
    return { releases: releases.map((release) => this.#statusOf(release)), before };
  }

  decision(id: string): DecisionSummary {
    const decision = this.#ledger.evaluations.decision(this.#ledger.evaluations.get(id).decision);
    demand(decision, `the release ${id} has no decision yet`, 'not_found');
    return summaryOf(decision);
  }

  baselines({ gate, only, limit }: PartOf<'listBaselines', 'query'>): Outline {
    return Baselines.of(this.#services, gate).outline(only, limit, Date.now());
  }

  captureBaseline({ gate, candidate }: CaptureRequest): ReleaseStatus {
    return this.#after(Baselines.of(this.#services, gate).capture(candidate, Date.now()));
  }

  webhookSource(name: string): Source {
    return this.#services.inbox.source(name);
  }

  receiveWebhook(source: string, arrival: WebhookRequest, signedId: string | undefined): Received {
    this.#changed();
    return this.#services.inbox.receive(source, arrival, signedId, Date.now());
  }

  noteUnsignedWebhook(source: string, message: string): void {
    this.#services.inbox.noteUnsigned(source, message, Date.now());
  }

  listWebhooks(limit: number): PartOf<'listWebhooks', 'response'> {
    const { inbox, notifier } = this.#services;
    return { deliveries: inbox.deliveries.recent(limit), notifications: notifier.recent(limit) };
  }

  flagger(hook: FlaggerHook, shipped = false): GateAnswer {
    return answerFlagger(this.#services, hook, Date.now(), shipped);
  }

  async addSighting(envelope: Envelope): Promise<Digest> {
    return (await this.#admit(SIGHTINGS, envelope)).object;
  }

  production(): Production {
    return productionOf(this.#ledger);
  }

  prune(request: PruneRequest): Promise<PrunePage> {
    return new Pruner(this.#ledger, this.env).page(request);
  }

  checkIn(checkIn: CheckIn): void {
    noteCheckIn(this.#ledger, checkIn, Date.now());
  }

  checkUp(): Promise<Check[]> {
    return checkUp({ ...this.#services, now: Date.now() });
  }

  /** The cron trigger's call. */
  tick(): void {
    this.#alarm.now();
    runCronTasks(this.#services, Date.now());
  }

  override async alarm(): Promise<void> {
    const ledger = this.#ledger;
    const size = ledger.log.head().size;
    await this.#alarm.ring(
      () => runAlarmTasks(this.#services),
      () => ({ project: ledger.project }),
    );
    if (ledger.log.head().size > size) this.#changes.notify();
  }

  get #ledger(): Ledger {
    demand(this.#stored, 'there is no such project', 'not_found');
    return this.#stored;
  }

  get #services(): Services {
    this.#made ??= servicesFor(this.#ledger, this.env);
    return this.#made;
  }

  async #admit<Body extends Issued>(intake: Intake<Body>, envelope: Envelope): Promise<Signed<Body>> {
    const signed = await admit(intake, envelope, this.#ledger, this.env);
    this.#changed();
    // Before any waiter wakes, so that whoever sees a sampling decided also sees what came of it.
    advanceBaselines(this.#services);
    return signed;
  }

  #after(evaluation: StoredEvaluation): ReleaseStatus {
    if (evaluation.stage === 'running') this.#changed();
    return this.#statusOf(evaluation);
  }

  #statusOf(evaluation: StoredEvaluation): ReleaseStatus {
    return this.#services.answers.status(evaluation, Date.now());
  }

  #changed(): void {
    this.#alarm.now();
    this.#changes.notify();
  }
}
