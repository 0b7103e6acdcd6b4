import type { EpisodeEvent, StepEvent } from '../../../../schemas/gates/episodes-events.ts';
import { LIMITS, withinLimit } from '../limits.ts';
import { mixHigh, mixLow } from '../table/join.ts';
import type { Row } from '../table/table.ts';

/** The running totals of one episode's events, in whatever order they came. They are JSON, and can be merged. */
export interface EpisodeTotals {
  id: string;
  /** Three numbers a step: its number, its reward and a hash of its state and action. */
  steps: number[];
  parts: [first: number, last: number];
  start?: { scenario: string; seed: number | string; candidate: string };
  end?: { met: boolean; reason: string; steps: number };
  /** Whether it started or ended more than once. */
  doubled?: true;
  violations?: { count: number; step: number };
  effects?: [name: string, step: number][];
}

export function newTotals(id: string, part: number): EpisodeTotals {
  // Every field is there from the start, so that the engine gives all totals one object shape.
  const unset = undefined;
  return {
    id,
    steps: [],
    parts: [part, part],
    start: unset,
    end: unset,
    doubled: unset,
    violations: unset,
    effects: unset,
  };
}

export function count(totals: EpisodeTotals, event: EpisodeEvent): void {
  if (event.type === 'step') {
    totals.steps.push(event.step, event.reward, hashPair(event));
    if (event.violations.length > 0) addViolations(totals, event.violations.length, event.step);
    for (const name of event.side_effects) addEffect(totals, name, event.step);
    checkLength(totals);
  } else if (event.type === 'start') {
    if (totals.start) totals.doubled = true;
    totals.start ??= { scenario: String(event.scenario_id), seed: event.seed, candidate: event.candidate_sha256 };
  } else {
    if (totals.end) totals.doubled = true;
    totals.end ??= { met: event.intended_outcome_met, reason: event.termination_reason, steps: event.step_count };
  }
}

/** Adds the totals of later events of the same episode. */
export function merge(totals: EpisodeTotals, later: EpisodeTotals): void {
  if (later.doubled || (totals.start && later.start) || (totals.end && later.end)) totals.doubled = true;
  totals.start ??= later.start;
  totals.end ??= later.end;
  totals.parts[1] = later.parts[1];
  for (const number of later.steps) totals.steps.push(number);
  if (later.violations) addViolations(totals, later.violations.count, later.violations.step);
  for (const [name, step] of later.effects ?? []) addEffect(totals, name, step);
  checkLength(totals);
}

export function expectsMore({ start, end, steps }: EpisodeTotals): boolean {
  return !start || !end || steps.length < 3 * end.steps;
}

export function rowOf({ id, steps: unordered, parts, start, end, doubled, violations, effects }: EpisodeTotals): Row {
  const steps = isNumberedInOrder(unordered) ? unordered : inStepOrder(unordered);
  const length = steps.length / 3;
  const pairs = new Set<number>();
  let reward = 0;
  let repeatStep = -1;
  for (let at = 0; at < length; at++) {
    reward += steps[3 * at + 1] as number;
    if (pairs.add(steps[3 * at + 2] as number).size <= at && repeatStep < 0) repeatStep = steps[3 * at] as number;
  }
  const everyStepOnce = length === end?.steps && (steps === unordered || isNumberedInOrder(steps));
  return {
    episode_id: id,
    scenario_id: start?.scenario ?? '',
    seed: BigInt(start?.seed ?? 0),
    candidate_sha256: start?.candidate ?? '',
    total_reward: reward,
    intended_outcome_met: end?.met ? 1 : 0,
    safety_violation_count: Math.min(violations?.count ?? 0, 2 ** 31 - 1),
    repetition_ratio: length === 0 ? 0 : 1 - pairs.size / length,
    step_count: end?.steps ?? length,
    termination_reason: end?.reason ?? '',
    telemetry_complete: start && everyStepOnce && !doubled ? 1 : 0,
    side_effects: effects ? JSON.stringify(effects) : '',
    violation_step: violations?.step ?? -1,
    repeat_step: repeatStep,
    first_part: parts[0],
    last_part: parts[1],
  };
}

function isNumberedInOrder(steps: number[]): boolean {
  for (let at = 0; at < steps.length; at += 3) if (steps[at] !== at / 3) return false;
  return true;
}

function inStepOrder(steps: number[]): number[] {
  return Array.from({ length: steps.length / 3 }, (_, at) => 3 * at)
    .sort((a, b) => (steps[a] as number) - (steps[b] as number))
    .flatMap((at) => steps.slice(at, at + 3));
}

function addViolations(totals: EpisodeTotals, count: number, step: number): void {
  const earlier = totals.violations ?? { count: 0, step };
  totals.violations = { count: earlier.count + count, step: Math.min(earlier.step, step) };
}

function addEffect(totals: EpisodeTotals, name: string, step: number): void {
  totals.effects ??= [];
  const known = totals.effects.find(([other]) => other === name);
  if (known) known[1] = Math.min(known[1], step);
  else withinLimit(totals.effects.push([name, step]), 'different side effects in one episode', `episode ${totals.id}`);
}

function checkLength({ id, steps }: EpisodeTotals): void {
  const limit = 'steps in one episode';
  if (steps.length > 3 * LIMITS[limit]) withinLimit(steps.length / 3, limit, `episode ${id}`);
}

/** 53 bits, as a double holds them. A collision could only overstate repetition, so it lets nothing through. */
function hashPair({ state, action }: StepEvent): number {
  let low = mixLow(1, state.length);
  let high = mixHigh(2, state.length);
  for (let at = 0; at < state.length; at++) {
    low = mixLow(low, state.charCodeAt(at));
    high = mixHigh(high, state.charCodeAt(at));
  }
  for (let at = 0; at < action.length; at++) {
    low = mixLow(low, action.charCodeAt(at));
    high = mixHigh(high, action.charCodeAt(at));
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
