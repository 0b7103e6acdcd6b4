import { RpcTarget } from 'cloudflare:workers';
import type { Digest } from '../../schemas/common.ts';
import type { Envelope } from '../../schemas/envelope.ts';
import type { Notification } from '../../schemas/notifications.ts';
import type { Production } from '../../schemas/production.ts';
import type { GateAnswer } from '../../schemas/release.ts';
import type { Check, CheckIn, PrunePage, PruneRequest } from '../../schemas/upkeep.ts';
import type { Delivery, FlaggerHook, Source } from '../../schemas/webhooks.ts';
import type { Arrival } from '../../src/webhooks/signatures.ts';
import type { Env } from '../env.ts';
import { answersOf } from '../project/answers.ts';
import { admit } from '../project/statements.ts';
import type { Ledger } from '../stores/ledger.ts';
import { checkUp, noteCheckIn } from './checkup.ts';
import { type Post, postOf } from './chores.ts';
import { answerFlagger } from './flagger.ts';
import type { Receipt } from './inbox.ts';
import { Pruner } from './pruner.ts';
import { productionOf, SIGHTINGS } from './sightings.ts';

/** The part of a project object that faces other systems. Like the rest, it takes its caller to be authorised. */
export class Pipelines extends RpcTarget {
  readonly #ledger: Ledger;
  readonly #env: Env;
  readonly #changed: () => void;

  constructor(ledger: Ledger, env: Env, changed: () => void) {
    super();
    this.#ledger = ledger;
    this.#env = env;
    this.#changed = changed;
  }

  source(name: string): Source {
    return this.#post.inbox.source(name);
  }

  receive(source: string, arrival: Arrival, signedId: string | undefined): Receipt {
    this.#changed();
    return this.#post.inbox.receive(source, arrival, signedId, Date.now());
  }

  noteStranger(source: string, message: string): void {
    this.#post.inbox.noteStranger(source, message, Date.now());
  }

  traffic(limit: number): { deliveries: Delivery[]; notifications: Notification[] } {
    const { inbox, notifier } = this.#post;
    return { deliveries: inbox.deliveries.recent(limit), notifications: notifier.recent(limit) };
  }

  flagger(hook: FlaggerHook, shipped = false): GateAnswer {
    return answerFlagger(this.#ledger, answersOf(this.#ledger, this.#env), hook, Date.now(), shipped);
  }

  async addSighting(envelope: Envelope): Promise<Digest> {
    const { object } = await admit(SIGHTINGS, envelope, this.#ledger, this.#env);
    this.#changed();
    return object;
  }

  production(): Production {
    return productionOf(this.#ledger);
  }

  prune(request: PruneRequest): Promise<PrunePage> {
    return new Pruner(this.#ledger, this.#env).page(request);
  }

  checkIn(checkIn: CheckIn): void {
    noteCheckIn(this.#ledger, checkIn, Date.now());
  }

  checkUp(): Promise<Check[]> {
    const notifications = this.#post.notifier.recent(200);
    return checkUp({ ledger: this.#ledger, env: this.#env, notifications, now: Date.now() });
  }

  get #post(): Post {
    return postOf(this.#ledger, this.#env);
  }
}
