// Takes a project through operations, and holds every answer to the invariants.
import { newChronicle, note } from './chronicle.ts';
import { checkAnswer, checkGivingUp, checkGrants, checkMonotone, checkProgress } from './invariants.ts';
import { operationFor, operationsOn, QUALITIES } from './operations.ts';

const LONGEST_WAY_OUT = 8;

export const start = (project) => ({ project, chronicle: newChronicle(project.kind), answers: new Map(), path: [] });

function demand(broken, { path }) {
  if (broken) throw new Error(`${broken}\nafter\n${path.map((operation) => JSON.stringify(operation)).join('\n')}`);
}

/** The state after one operation. A pure project is copied first, so the state before stays as it is. */
export async function advance(state, operation) {
  const project = state.project.fork();
  const path = [...state.path, operation];
  const effect = await project.perform(operation, state.chronicle).catch((error) => demand(error.stack, { path }));
  const chronicle = note(state.chronicle, operation, effect);
  const answers = new Map();
  for (const id of chronicle.releases.keys()) answers.set(id, await project.ask(id));
  const next = { project, chronicle, answers, path, effect };
  for (const [id, answer] of answers) demand(checkAnswer(chronicle, id, answer)?.concat(` (${id})`), next);
  demand(checkMonotone(operation, effect, state.answers, answers), next);
  demand(checkGrants(chronicle, operation, effect, answers.get(operation.id)), next);
  return next;
}

/** Does what a no says, again and again, until the release is approved or needs another candidate. */
export async function followAdvice(from, id) {
  const seen = [];
  let state = from;
  for (let answer = state.answers.get(id); answer.state !== 'approved'; answer = state.answers.get(id)) {
    demand(checkProgress([...seen, answer]) ?? (seen.push(answer) > LONGEST_WAY_OUT && 'the advice never ends'), state);
    const operation = operationFor(answer, state.chronicle);
    demand(!operation && checkGivingUp(state.chronicle, id), state);
    if (!operation) break;
    state = await advance(state, operation);
  }
  return state;
}

/** Worse evidence is never easier to excuse: where a waiver helps one quality, it helps every better one. */
async function checkExcuses(state, operation) {
  let worseExcused = false;
  for (const quality of QUALITIES.episodes.toReversed()) {
    const measured = await advance(state, { ...operation, quality });
    const waived = await advance(measured, { do: 'waive', id: operation.id, quality });
    const excused = waived.answers.get(operation.id)?.state === 'approved';
    demand(worseExcused && !excused && `${quality} evidence is harder to excuse than worse`, waived);
    worseExcused ||= excused;
  }
}

/** Every sequence of up to `depth` operations. Gives how many answers were yes and no. */
export async function explore(state, depth, counts = { states: 0, yes: 0, no: 0 }) {
  counts.states++;
  for (const [id, answer] of state.answers) {
    counts[answer.state === 'approved' ? 'yes' : 'no']++;
    const advised = await followAdvice(state, id);
    if (advised !== state) counts[advised.answers.get(id).state === 'approved' ? 'yes' : 'no']++;
  }
  if (depth === 0) return counts;
  let drew = false;
  for (const operation of operationsOn(state.chronicle)) {
    // A quality matters only where the endpoint is asked, and `good` always comes first.
    if (operation.do !== 'push' && operation.quality && operation.quality !== 'good' && !drew) continue;
    const next = await advance(state, operation);
    if (operation.quality === 'good') drew = Boolean(next.effect?.drew);
    if (drew && operation.quality === 'good' && depth > 1) await checkExcuses(state, operation);
    if (next.effect) await explore(next, depth - 1, counts);
  }
  return counts;
}

/** A long sequence. `random` gives numbers from 0 up to 1. Now and then the advice is followed, which leads to a yes. */
export async function wander(from, length, random, counts = { states: 0, yes: 0, no: 0 }) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  let state = from;
  while (state.path.length < length) {
    const operations = operationsOn(state.chronicle);
    // A revocation is for good, so a sequence with many of them would soon see nothing but no.
    const name = pick([...new Set(operations.map((each) => each.do))]);
    if (name.startsWith('revoke') && random() < 0.85) continue;
    state = await advance(state, pick(operations.filter((each) => each.do === name)));
    if (state.answers.size > 0 && random() < 0.3) state = await followAdvice(state, pick([...state.answers.keys()]));
    counts.states++;
    for (const answer of state.answers.values()) counts[answer.state === 'approved' ? 'yes' : 'no']++;
  }
  return { ...counts, state };
}
