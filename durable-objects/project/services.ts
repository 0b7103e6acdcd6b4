import type { Env } from '../env.ts';
import { isLocal } from '../settings.ts';
import { GateAnswers } from './answers.ts';
import { Evaluations } from './evaluations.ts';
import type { Ledger } from './ledger.ts';
import { Notifier } from './notifier.ts';
import { Runs } from './runs.ts';
import { Inbox } from './webhooks/inbox.ts';

/** The parts of one project object. They are made once, since some hold caches and count open requests. */
export interface Services {
  ledger: Ledger;
  env: Env;
  answers: GateAnswers;
  evaluations: Evaluations;
  runs: Runs;
  inbox: Inbox;
  notifier: Notifier;
}

export function servicesFor(ledger: Ledger, env: Env): Services {
  const answers = new GateAnswers(ledger, isLocal(env));
  const evaluations = new Evaluations(ledger, env);
  const inbox = new Inbox(ledger, env, answers, evaluations);
  return {
    ledger,
    env,
    answers,
    evaluations,
    inbox,
    runs: new Runs(ledger, env),
    notifier: new Notifier(ledger, env, answers),
  };
}
