import type { Delivery, Protection } from '../../../schemas/webhooks.ts';
import { demand, messageOf } from '../../../src/problem.ts';
import { hasPassed, later } from '../../../src/time.ts';
import { checkGranted } from '../../../src/webhooks/admission.ts';
import { type Review, type ReviewDecision, reviewDecisionOf, signIn } from '../../../src/webhooks/protection.ts';
import type { Env } from '../../env.ts';
import { isLocal, rootKeyOf } from '../../settings.ts';
import type { GateAnswers } from '../answers.ts';
import type { Ledger } from '../ledger.ts';
import { Outbox } from '../outbox.ts';
import type { Deliveries } from './deliveries.ts';

/** GitHub fails the job by itself after this. */
const GITHUB_WAITS = '30d';

type Task = Review & Pick<Delivery, 'number' | 'source' | 'at'>;

/** The deployments that GitHub holds for the gate's answer. */
export class Reviews {
  readonly outbox: Outbox<Task>;

  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
    private readonly answers: GateAnswers,
    private readonly deliveries: Deliveries,
  ) {
    this.outbox = new Outbox(ledger, 'review');
  }

  add({ number, source, at }: Delivery, review: Review, now: number): void {
    this.outbox.add(`review_${number}`, { ...review, number, source, at }, now);
  }

  dispatch(now: number): number | undefined {
    return this.outbox.dispatch(
      ({ task }) =>
        this.#answer(task).catch((error) => {
          this.deliveries.settle(task.number, { fate: 'waiting', message: `the callback failed: ${messageOf(error)}` });
          throw error;
        }),
      now,
    );
  }

  async #answer(task: Task): Promise<number | undefined> {
    const protection = this.#protectionOf(task.source);
    const pause = isLocal(this.env) ? 250 : 10_000;
    if (!this.#ruling(task, protection)) return pause;
    const tell = await signIn(task, protection, this.env);
    // Asked again, since a revocation may have come in while GitHub was issuing the token.
    const ruling = this.#ruling(task, protection);
    if (!ruling) return pause;
    await tell(ruling);
    this.deliveries.settle(task.number, { fate: ruling.state, message: ruling.comment });
    return undefined;
  }

  #ruling({ question, at }: Task, { wait_for_release }: Protection): ReviewDecision | undefined {
    if ('fault' in question) return { state: 'rejected', comment: question.fault };
    const now = Date.now();
    const release = this.ledger.evaluations.find(question.id);
    const ruling = release && reviewDecisionOf(this.answers.gate(release.id, now, question.digest));
    // The event that starts a release may arrive after the one that asks about it.
    if (ruling || !hasPassed(later(at, release ? GITHUB_WAITS : wait_for_release), now)) return ruling;
    return { state: 'rejected', comment: `the release ${question.id} is ${release ? 'still pending' : 'unknown'}` };
  }

  #protectionOf(name: string): Protection {
    const { suite, trust } = this.ledger;
    demand(trust.root === rootKeyOf(this.env), "the trust file is not signed by this Worker's root key");
    const source = suite?.body.webhooks?.find((each) => each.name === name);
    demand(source?.kind === 'github' && source.protection, `the source ${name} no longer answers protection rules`);
    checkGranted([source.protection.key], trust.body);
    return source.protection;
  }
}
