import { fingerprint } from '../../src/evidence/digest.ts';
import { registryOf, runOf } from '../env.ts';
import { Baselines } from './baselines.ts';
import { awaitsSighting } from './production.ts';
import type { Services } from './services.ts';

const WATCHDOG_MS = 10_000;

/** Work that a project does in its alarm. It returns the milliseconds until it wants to run again, if it does. */
type AlarmTask = (services: Services) => Promise<number | undefined>;

/** Each runs after every change to the project and at every cron tick, so each must be safe to repeat. */
const TASKS: AlarmTask[] = [
  async ({ inbox }) => inbox.submitQueued(Date.now()),
  async (services) => advanceBaselines(services),
  driveRuns,
  async ({ inbox }) => inbox.reviews.dispatch(Date.now()),
  async ({ notifier }) => notifier.dispatch(Date.now()),
  updateRegistry,
];

/** One task's failure does not keep the others from running. */
export async function runAlarmTasks(services: Services): Promise<number | undefined> {
  const delays: number[] = [];
  const failures: unknown[] = [];
  for (const task of TASKS) {
    await task(services).then(
      (delay) => delay === undefined || delays.push(delay),
      (error) => failures.push(error),
    );
  }
  if (failures.length > 0) throw failures[0];
  return delays.length > 0 ? Math.min(...delays) : undefined;
}

/** What only the passing of time brings about, and so needs no more than a cron tick. */
export function runCronTasks(services: Services, now: number): void {
  const { inbox, notifier } = services;
  advanceBaselines(services, true);
  notifier.warnOfExpiries(now);
  notifier.outbox.forgetOld(now);
  inbox.reviews.outbox.forgetOld(now);
}

export function advanceBaselines(services: Services, isTick = false): undefined {
  for (const baselines of Baselines.all(services)) baselines.advance(Date.now(), isTick);
}

/** When each run was last told to go on, or to stop. */
const toldAt = new WeakMap<Services, Map<string, number>>();

async function driveRuns(services: Services): Promise<number | undefined> {
  const { ledger, env, evaluations } = services;
  const now = Date.now();
  const earlier = toldAt.get(services);
  const told = new Map<string, number>();
  const starts = evaluations.advance(now).map(async ({ job, cancelled }) => {
    const order = `${job.attempt.attempt} ${cancelled}`;
    const last = earlier?.get(order) ?? 0;
    if (now - last < WATCHDOG_MS) return void told.set(order, last);
    await runOf(env, ledger.project, job.attempt.attempt).start(job, cancelled);
    told.set(order, now);
  });
  toldAt.set(services, told);
  await Promise.all(starts);
  return ledger.evaluations.inStage('running', 1).length > 0 ? WATCHDOG_MS : undefined;
}

async function updateRegistry({ ledger, env }: Services): Promise<undefined> {
  const { tokens } = ledger.trust.body;
  const waiting = ledger.evaluations.inStage('verifying', 1).length > 0 || awaitsSighting(ledger);
  const entry = { project: ledger.project, tokens, waiting };
  if (ledger.kv.get('registered') === fingerprint(entry)) return;
  // Forgotten first: if the reply is lost, the registry's state is unknown, and the next slice must write again.
  ledger.kv.delete('registered');
  await registryOf(env).register(entry);
  ledger.kv.put('registered', fingerprint(entry));
}
