import type { Delivery, Source } from '../../../schemas/webhooks.ts';
import { sha256 } from '../../../src/evidence/digest.ts';
import { demand, isProblem, type ProblemCode } from '../../../src/problem.ts';
import { timeOf } from '../../../src/time.ts';
import { checkGranted } from '../../../src/webhooks/admission.ts';
import type { Submission } from '../../../src/webhooks/fields.ts';
import { type Intent, intentsOf } from '../../../src/webhooks/intents.ts';
import type { WebhookRequest } from '../../../src/webhooks/signatures.ts';
import type { Env } from '../../env.ts';
import { RetryQueue } from '../../stores/retry-queue.ts';
import type { GateAnswers } from '../answers.ts';
import type { Evaluations } from '../evaluations.ts';
import type { Ledger } from '../ledger.ts';
import { Deliveries } from './deliveries.ts';
import { Reviews } from './reviews.ts';

const MOST_QUEUED = 1000;
const QUEUE_MS = 10_000;
const UNSIGNED_MS = 60_000;

type Handling = Pick<Delivery, 'fate' | 'message' | 'release'> & { problem?: ProblemCode };

export interface Received {
  deliveries: Delivery[];
  /** Why one of them was refused. */
  problem?: ProblemCode;
}

/** Takes in a project's webhooks. Nothing here awaits, so an event and all that it starts are stored together. */
export class Inbox {
  readonly deliveries: Deliveries;
  readonly reviews: Reviews;
  /** Submissions that met a fault that may pass, each with its delivery's number. */
  readonly #queue: RetryQueue<Submission & { number: number }>;

  constructor(
    private readonly ledger: Ledger,
    env: Env,
    answers: GateAnswers,
    private readonly evaluations: Evaluations,
  ) {
    this.#queue = new RetryQueue(ledger.sql, 'submission');
    this.deliveries = new Deliveries(ledger.sql);
    this.reviews = new Reviews(ledger, env, answers, this.deliveries);
  }

  source(name: string): Source {
    const source = this.ledger.suite?.body.webhooks?.find((each) => each.name === name);
    demand(source, `the suite has no webhook source ${name}`, 'not_found');
    checkGranted([source.secret], this.ledger.trust.body);
    return source;
  }

  /** For a delivery whose signature holds. `signedId` is its ID, where the signature covers that. */
  receive(name: string, arrival: WebhookRequest, signedId: string | undefined, now: number): Received {
    const source = this.source(name);
    const body = sha256(arrival.bytes);
    const id = (signedId ?? arrival.headers['x-github-delivery'] ?? arrival.headers['idempotency-key'])?.slice(0, 200);
    const receipt: Received = { deliveries: [] };
    for (const [position, intent] of intentsOf(source, this.ledger.currentSuite().body, arrival).entries()) {
      // Whoever replays a delivery can change an unsigned ID, but not its body.
      const keys = [body, ...(signedId ? [sha256(signedId)] : [])].map((key) => `${name}/${key}/${position}`);
      const { problem, ...outcome } = this.#handle(intent, this.deliveries.findByKeys(keys), now);
      const told = { event: intent.event.slice(0, 100), ...outcome, message: outcome.message.slice(0, 2000) };
      const delivery = this.deliveries.add({ at: timeOf(now), source: name, id, body, ...told });
      const { number } = delivery;
      if (outcome.fate === 'queued' && intent.to === 'submit')
        this.#queue.add(`submission_${number}`, { ...intent.submission, number }, now);
      if (['started', 'queued', 'waiting'].includes(outcome.fate)) this.deliveries.noteKeys(keys, number);
      if (outcome.fate === 'waiting' && intent.to === 'review') this.reviews.add(delivery, intent.review, now);
      receipt.deliveries.push(delivery);
      receipt.problem ??= problem;
    }
    return receipt;
  }

  /** Anyone can send these, so a source keeps one, and rewrites it once a minute at most. */
  noteUnsigned(name: string, message: string, now: number): void {
    const last = this.ledger.kv.get<{ number: number; at: number }>(`stranger/${name}`);
    if (last && now - last.at < UNSIGNED_MS) return;
    if (last) this.deliveries.remove(last.number);
    const { number } = this.deliveries.add({
      at: timeOf(now),
      source: name,
      event: 'unsigned',
      fate: 'refused',
      message,
    });
    this.ledger.kv.put(`stranger/${name}`, { number, at: now });
  }

  /** Tries the queued submissions again. Returns the milliseconds until the next try, if some are left. */
  submitQueued(now: number): number | undefined {
    for (const { id, task } of this.#queue.due(now)) {
      const { fate, message } = this.#submit(task, now);
      if (fate === 'queued') return QUEUE_MS;
      this.#queue.remove(id);
      this.deliveries.settle(task.number, { fate, message });
      if (fate === 'refused') this.deliveries.forgetKeys(task.number);
    }
    return undefined;
  }

  #handle(intent: Intent, first: number | undefined, now: number): Handling {
    const release = releaseOf(intent);
    if (first !== undefined) return { fate: 'duplicate', release, message: `it came before, as delivery ${first}` };
    switch (intent.to) {
      case 'ignore':
        return { fate: 'ignored', message: intent.message };
      case 'refuse':
        return { fate: 'refused', message: intent.message, problem: intent.problem };
      case 'review':
        return { fate: 'waiting', release, message: 'GitHub has not been answered yet' };
      case 'submit': {
        const outcome = this.#submit(intent.submission, now);
        const full = outcome.fate === 'queued' && this.#queue.due(now).length >= MOST_QUEUED;
        return { ...outcome, release, ...(full && { fate: 'refused', problem: 'unavailable' }) };
      }
    }
  }

  /** Most senders never try again, so a fault that may pass queues the release instead of losing it. */
  #submit({ id, candidate }: Submission, now: number): Handling {
    try {
      const known = this.ledger.evaluations.find(id);
      this.evaluations.submit(id, candidate, now);
      if (known) return { fate: 'duplicate', message: 'the release was submitted before' };
      return { fate: 'started', message: `version ${candidate.version}, digest ${candidate.digest}` };
    } catch (error) {
      if (!isProblem(error)) throw error;
      const { problem, message } = error;
      return problem === 'unavailable' ? { fate: 'queued', message } : { fate: 'refused', message, problem };
    }
  }
}

function releaseOf(intent: Intent): string | undefined {
  if (intent.to === 'submit') return intent.submission.id;
  return intent.to === 'review' && 'id' in intent.review.question ? intent.review.question.id : undefined;
}
