import { milliseconds } from '../../schemas/common.ts';
import type { Entry } from '../../schemas/log.ts';
import type { Channel, Notice, Notification } from '../../schemas/notifications.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { type NoticeContext, noticeOf, samplingNoticeOf, warningOf } from '../../src/notifications/notices.ts';
import { sendNotice } from '../../src/notifications/send.ts';
import { demand } from '../../src/problem.ts';
import { summaryOf } from '../../src/report/answer.ts';
import { hasPassed, timeOf } from '../../src/time.ts';
import { checkGranted } from '../../src/webhooks/admission.ts';
import { webhookSecretsOf } from '../../src/webhooks/secrets.ts';
import type { Env } from '../env.ts';
import { isLocal } from '../settings.ts';
import type { Queued } from '../stores/retry-queue.ts';
import type { GateAnswers } from './answers.ts';
import { expiriesOf } from './expiries.ts';
import type { Ledger } from './ledger.ts';
import { Outbox } from './outbox.ts';

type Task = Pick<Notification, 'channel' | 'notice'>;

/** Tells the suite's channels what the log has gained, and what is about to expire. */
export class Notifier {
  readonly outbox: Outbox<Task>;

  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
    private readonly answers: GateAnswers,
  ) {
    this.outbox = new Outbox(ledger, 'notification');
  }

  recent(limit: number): Notification[] {
    return this.outbox.recent(limit).map(({ task, since: _since, ...item }) => ({ ...item, ...task }));
  }

  /** Following the log, rather than being called, means that no entry is missed, whoever wrote it. */
  #followLog(now: number): void {
    const { log, kv } = this.ledger;
    const { size } = log.head();
    const known = kv.get<number>('notified') ?? 0;
    if (known === size) return;
    for (let seq = known + 1; seq <= size && this.#channels.length > 0; seq++) {
      const notice = this.#noticeOf(log.entry(seq) as Entry);
      if (notice) for (const channel of this.#channels) this.#add(channel, notice, seq, now);
    }
    kv.put('notified', size);
  }

  warnOfExpiries(now: number): void {
    if (this.#channels.length === 0) return;
    for (const expiry of expiriesOf(this.ledger, this.answers, now)) {
      const notice = warningOf(expiry, this.ledger.project, timeOf(now));
      for (const channel of this.#channels) {
        const isNear = hasPassed(expiry.not_after, now + milliseconds(channel.warn_before));
        if (isNear && !hasPassed(expiry.not_after, now)) this.#add(channel, notice, expiry, now);
      }
    }
  }

  dispatch(now: number): number | undefined {
    this.#followLog(now);
    return this.outbox.dispatch((item) => this.#send(item), now);
  }

  #add({ name, events }: Channel, notice: Notice, cause: unknown, now: number): void {
    const id = `msg_${fingerprint([this.ledger.project, name, cause]).slice(0, 32)}`;
    if (events.includes(notice.type)) this.outbox.add(id, { channel: name, notice }, now);
  }

  async #send({ id, task }: Queued<Task>): Promise<undefined> {
    // Looked up at every try, so that mending a channel's URL rescues what is waiting for it.
    const channel = this.#channels.find(({ name }) => name === task.channel);
    demand(channel, `the suite no longer has the channel ${task.channel}`);
    checkGranted(webhookSecretsOf({ notifications: [channel] }), this.ledger.trust.body);
    await sendNotice({ id, notice: task.notice }, channel, this.env, isLocal(this.env));
  }

  get #channels(): Channel[] {
    return this.ledger.suite?.body.notifications ?? [];
  }

  #noticeOf(entry: Entry): Notice | undefined {
    const { project, evaluations } = this.ledger;
    const context: NoticeContext = {
      project,
      decision(object) {
        const decision = evaluations.decision(object);
        return decision && summaryOf(decision);
      },
    };
    const sampling = 'release' in entry && entry.release && evaluations.findSampling(entry.release);
    return sampling ? samplingNoticeOf(entry, sampling, context) : noticeOf(entry, context);
  }
}
