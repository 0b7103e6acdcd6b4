import { RpcTarget } from 'cloudflare:workers';
import type { Notification } from '../../../schemas/notifications.ts';
import type { GateAnswer } from '../../../schemas/release.ts';
import type { Delivery, FlaggerHook, Source } from '../../../schemas/webhooks.ts';
import type { WebhookRequest } from '../../../src/webhooks/signatures.ts';
import type { Services } from '../services.ts';
import { answerFlagger } from './flagger.ts';
import type { Received } from './inbox.ts';

/** A project object's side of the webhook routes. Like the rest of it, this takes its caller to be authorised. */
export class Webhooks extends RpcTarget {
  readonly #services: Services;
  readonly #changed: () => void;

  constructor(services: Services, changed: () => void) {
    super();
    this.#services = services;
    this.#changed = changed;
  }

  source(name: string): Source {
    return this.#services.inbox.source(name);
  }

  receive(source: string, arrival: WebhookRequest, signedId: string | undefined): Received {
    this.#changed();
    return this.#services.inbox.receive(source, arrival, signedId, Date.now());
  }

  noteUnsigned(source: string, message: string): void {
    this.#services.inbox.noteUnsigned(source, message, Date.now());
  }

  recent(limit: number): { deliveries: Delivery[]; notifications: Notification[] } {
    const { inbox, notifier } = this.#services;
    return { deliveries: inbox.deliveries.recent(limit), notifications: notifier.recent(limit) };
  }

  flagger(hook: FlaggerHook, shipped = false): GateAnswer {
    return answerFlagger(this.#services, hook, Date.now(), shipped);
  }
}
