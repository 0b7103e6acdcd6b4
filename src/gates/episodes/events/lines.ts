import { EpisodeEvent, MAX_NAME_LENGTH } from '../../../../schemas/gates/episodes-events.ts';
import { parseJson } from '../../../files/json.ts';
import { demand, isProblem, Problem, validate } from '../../../problem.ts';
import { toSeed, unrounded } from '../seed.ts';

const WHAT = 'the event';

const TEXT = String.raw`[^"\\\x00-\x1f]`;
/** Most lines are a step in the documented order with nothing to report, which this reads faster than JSON.parse. */
const QUIET_STEP = new RegExp(
  `\\{${[
    '"type": ?"step"',
    `"episode_id": ?("${TEXT}{0,${MAX_NAME_LENGTH}}")`,
    String.raw`"step": ?(0|[1-9]\d{0,8})`,
    `"state": ?"(${TEXT}*)"`,
    `"action": ?"(${TEXT}*)"`,
    String.raw`"reward": ?(-?(?:0|[1-9]\d{0,20})(?:\.\d+)?(?:e-\d+)?)`,
    String.raw`"violations": ?\[\]`,
    String.raw`"side_effects": ?\[\]`,
  ].join(', ?')}\\}\\r?\\n`,
  'y',
);

/** Hands over each event of the text, and gives the number of lines. A refusal says where, counting from `before`. */
export function readEvents(text: string, what: string, before: number, take: (event: EpisodeEvent) => void): number {
  let lines = 0;
  let [quoted, id] = ['', ''];
  try {
    for (let start = 0; start < text.length; ) {
      lines++;
      QUIET_STEP.lastIndex = start;
      const quiet = QUIET_STEP.exec(text) as string[] | null;
      if (quiet) {
        start = QUIET_STEP.lastIndex;
        // Parsing copies the ID. It outlives the text, which a mere slice would keep in memory.
        if (quiet[1] !== quoted) [quoted, id] = [quiet[1] as string, JSON.parse(quiet[1] as string)];
        take(quietStep(id, quiet));
        continue;
      }
      const end = text.indexOf('\n', start) + 1 || text.length;
      const line = text.slice(start, end);
      start = end;
      if (line[0] === '{' || line.trim()) take(parseEvent(line));
    }
  } catch (error) {
    throw isProblem(error) ? new Problem(error.problem, `line ${before + lines} of ${what}: ${error.message}`) : error;
  }
  return lines;
}

function quietStep(episode_id: string, match: string[]): EpisodeEvent {
  return {
    type: 'step',
    episode_id,
    step: Number(match[2]),
    state: match[3] as string,
    action: match[4] as string,
    reward: Number(match[5]),
    violations: [],
    side_effects: [],
  };
}

function parseEvent(line: string): EpisodeEvent {
  demand(line[0] !== '[', 'events are JSON Lines, one object a line, and not a JSON array');
  const value = parseFlat(line) ?? parseJson(line.trim(), WHAT);
  const event = isUsual(value) ? value : validate(EpisodeEvent, value, WHAT);
  if (event.type === 'start' && !Number.isSafeInteger(event.seed)) {
    event.seed = String(toSeed(unrounded(event.seed, line, 'seed'), WHAT));
  }
  return event;
}

/** An object with as many members as its text has colons repeats no key, which saves the strict parser's scan. */
function parseFlat(line: string): unknown {
  let colons = 0;
  for (let at = line.indexOf(':'); at >= 0; at = line.indexOf(':', at + 1)) colons++;
  if (colons > 32 || line[0] !== '{') return undefined;
  try {
    const value = JSON.parse(line);
    for (const _ in value) colons--;
    return colons === 0 ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A quick yes to events that the schema would accept. Workers cannot compile a schema, and there are millions. */
function isUsual(value: unknown): value is EpisodeEvent {
  const event = Object(value) as Record<string, unknown>;
  if (!isId(event.episode_id)) return false;
  if (event.type === 'step') {
    const { step, state, action, reward, violations, side_effects } = event;
    const opaque = typeof state === 'string' && typeof action === 'string';
    return opaque && isStep(step) && Number.isFinite(reward) && isNames(violations) && isNames(side_effects);
  }
  if (event.type === 'start') {
    const { scenario_id, seed, candidate_sha256, sandbox_image } = event;
    return isId(scenario_id) && Number.isFinite(seed) && isName(candidate_sha256) && sandbox_image === undefined;
  }
  const { type, intended_outcome_met: met, termination_reason, step_count } = event;
  return type === 'end' && typeof met === 'boolean' && isName(termination_reason) && isStep(step_count);
}

function isName(value: unknown): boolean {
  return typeof value === 'string' && value.length <= MAX_NAME_LENGTH;
}

function isNames(value: unknown): boolean {
  return Array.isArray(value) && value.every(isName);
}

function isId(value: unknown): boolean {
  return isName(value) || Number.isSafeInteger(value);
}

function isStep(value: unknown): boolean {
  return typeof value === 'number' && (value | 0) === value && value >= 0;
}
