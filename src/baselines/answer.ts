import type { Objection } from '../../schemas/objection.ts';
import type { Answer } from '../releases/answer.ts';
import { objectionsIn, type StoredDecision } from '../releases/decision.ts';

/** A sampling is followed through the routes of a release, but even one that gave a baseline approves nothing. */
export function answerSampling(decision: StoredDecision | undefined): Answer {
  const own: Objection = decision
    ? { state: 'invalid', code: 'not_a_release' }
    : { state: 'pending', code: 'sampling' };
  const [first = own, ...others] = decision ? objectionsIn(decision) : [];
  const next = { ...first, remedy: 'list_baselines' } as const;
  return { state: first.state, objections: [first, ...others], next, decision };
}
