import { fingerprint } from '../../src/evidence/digest.ts';
import { registryOf } from '../env.ts';
import { Baselines } from './baselines.ts';
import { awaitsSighting } from './production.ts';
import type { Services } from './services.ts';

/** Work that a project does in its alarm. It returns the milliseconds until it wants to run again, if it does. */
type AlarmTask = (services: Services) => Promise<number | undefined>;

/** Each runs after every change to the project and at every cron tick, so each must be safe to repeat. */
const TASKS: AlarmTask[] = [
  async ({ inbox }) => inbox.submitQueued(Date.now()),
  async (services) => advanceBaselines(services),
  ({ runs }) => runs.drive(Date.now()),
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
