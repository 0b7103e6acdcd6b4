import type { Digest } from '../../schemas/common.ts';
import type { Chunk } from '../../schemas/observation.ts';
import type { Attempt } from '../../schemas/record.ts';
import { Report } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { Answers, isOpen } from '../calls/answers.ts';
import type { Reading, Round } from '../calls/round.ts';
import { type Format, type Issued, PUSH, RECORD } from '../evidence/formats.ts';
import type { Objects } from '../evidence/objects.ts';
import { peek, readEnvelope } from '../evidence/signed.ts';
import { jsonBytes } from '../files/json.ts';
import { demand, validate } from '../problem.ts';
import { scratchMap } from '../workflow/scratch-map.ts';
import { type Workspace, within } from '../workflow/workspace.ts';
import type { Comparison, GateContext } from './gate.ts';
import { gateFor } from './index.ts';

/** What differs between a run and its replay. */
export interface Evaluator {
  /** By default, the gate's newest. */
  algorithm?: number;
  /** Set for a run that was stopped, whose chunks need not cover every key. */
  stopped?: boolean;
  objects: Objects;
  workspace: Workspace;
  keep: GateContext['keep'];
  /** The attempt's own chunks, once they cover every key that the round lacks. A run sends requests to get them. */
  chunksFor<Input, Answer>(
    round: Round<Input, Answer>,
    lacks: (key: string) => boolean,
    workspace: Workspace,
    outlook: Outlook,
  ): Promise<Chunk[]>;
  /** Sees each round's readings before the gate does. */
  inspect?<Input, Answer>(
    round: Round<Input, Answer>,
    readings: Map<string, Reading<Answer>>,
    workspace: Workspace,
  ): Promise<void>;
}

/** What a run needs to know before it sends a round. */
export interface Outlook {
  /** Whether the model has answered at this endpoint before. */
  heard: boolean;
  /** The requests that the round's `later` ones would need. */
  laterRequests(): Promise<number>;
}

export interface Evaluation {
  report: Report;
  reportDigest: Digest;
  rounds: string[];
  /** Whether no call is left that a retry may ask again and, for pushed evidence, whether it sufficed. */
  complete: boolean;
  /** Unix times of the attempt's own oldest observation, and of the oldest evidence of any kind. */
  oldest: { own?: number; all: number };
}

interface RoundSummary {
  name: string;
  endpoint: string;
  /** Calls that a retry may ask again. */
  errors: number;
  heardAt?: number;
  own?: number;
  inherited?: number;
}

/** Takes an attempt through its gate. This one function makes every report, and makes it again in every replay. */
export async function evaluateAttempt(
  attempt: Attempt,
  settings: GateSettings,
  evaluator: Evaluator,
): Promise<Evaluation> {
  const gate = gateFor(settings.kind);
  const { objects, workspace, keep, algorithm = gate.algorithm } = evaluator;
  const { inherited, pushes, comparisons } = await workspace.step('pins', () => loadPins(attempt, settings, objects));

  // A gate may ask inside a step of its own, which a later slice skips, so what each round came to is stored.
  const summaries = scratchMap<RoundSummary[]>(workspace, 'rounds');
  const roundsSoFar = (): RoundSummary[] => summaries.find('all') ?? [];
  const ask = async <Input, Answer>(round: Round<Input, Answer>): Promise<Map<string, Reading<Answer>>> => {
    const { name, endpoint, later = [] } = round;
    const spaceOf = (each: typeof round): Workspace => within(workspace, `round/${each.name}`);
    const sources = { algorithm, objects, inherited, heardAt: heardBefore(roundsSoFar(), round) };
    const answersOf = (each: typeof round): Promise<Answers<Input, Answer>> =>
      Answers.inherited(each, { ...sources, workspace: spaceOf(each) });
    const [roundSpace, answers] = [spaceOf(round), await answersOf(round)];
    const own = await evaluator.chunksFor(round, (key) => answers.lacks(key), roundSpace, {
      heard: answers.heardAt !== undefined,
      async laterRequests() {
        let requests = 0;
        for (const each of later) requests += (await answersOf(each)).requestsLacking();
        return requests;
      },
    });
    const readings = await answers.reconcile(own, evaluator.stopped);
    await evaluator.inspect?.(round, readings, roundSpace);
    let errors = 0;
    for (const reading of readings.values()) if (isOpen(reading)) errors++;
    const { oldest, heardAt } = answers;
    const summary = { name, endpoint, errors, heardAt, own: finite(oldest.own), inherited: finite(oldest.inherited) };
    const known = roundsSoFar();
    if (!known.some((each) => each.name === name)) summaries.set('all', [...known, summary]);
    return readings;
  };

  const { purpose, candidate, started_at: startedAt } = attempt;
  const context = {
    ...within(workspace, 'gate'),
    algorithm,
    purpose,
    candidate,
    startedAt,
    objects,
    pushes,
    comparisons,
    baselineRevoked: attempt.pins.baseline_revoked,
    inherited,
    ask,
    keep,
  };
  const report = await gate.evaluate(settings, context);
  validate(Report, report, 'the report');
  demand((report.status === 'pass') === (report.findings.length === 0), "the report's status and findings disagree");

  const rounds = roundsSoFar();
  const own = rounds.flatMap((round) => round.own ?? []);
  const earlier = [
    ...rounds.flatMap((round) => round.inherited ?? []),
    ...pushes.map((push) => Date.parse(push.issued_at)),
  ];
  const restsOnPushes = pushes.length > 0 || gate.awaitsPush?.(settings);
  return {
    report,
    reportDigest: await keep(jsonBytes(report)),
    rounds: rounds.map(({ name }) => name),
    complete: rounds.every(({ errors }) => errors === 0) && !(restsOnPushes && report.status === 'insufficient_data'),
    oldest: { own: finite(Math.min(...own)), all: Math.min(Date.parse(startedAt), ...own, ...earlier) },
  };
}

/** The pins are digests, so nothing here needs a signature; a replay checks those before it gets this far. */
async function loadPins(
  { pins }: Attempt,
  settings: GateSettings,
  objects: Objects,
): Promise<Pick<GateContext, 'inherited' | 'pushes' | 'comparisons'>> {
  async function load<Body extends Issued>(format: Format<Body>, digests: Digest[]): Promise<Body[]> {
    const bodies: Body[] = [];
    for (const digest of digests) bodies.push(peek(format, await readEnvelope(objects, digest)));
    return bodies;
  }
  const { casesFile } = gateFor(settings.kind);
  const compared = await load(
    RECORD,
    pins.comparisons.map(({ record }) => record),
  );
  return {
    inherited: (await load(RECORD, pins.inherits)).flatMap(({ chunks, files }) => {
      const ofOtherCases = files[casesFile] !== Reflect.get(settings.files, casesFile);
      return chunks.map((chunk) => ({ ...chunk, ofOtherCases }));
    }),
    pushes: await load(PUSH, pins.pushes),
    comparisons: pins.comparisons.map(({ role, record, of_other_gate }, at): Comparison => {
      const { kind, release = '', outcome } = compared[at] ?? {};
      demand(
        kind === settings.kind && outcome?.report,
        `the ${role} record ${record} holds no ${settings.kind} report`,
      );
      return { role, release, report: outcome.report, ofOtherGate: of_other_gate };
    }),
  };
}

/** A slice that goes over a round again finds its summary stored, with those of later rounds, and must not use them. */
function heardBefore(summaries: RoundSummary[], round: Pick<RoundSummary, 'name' | 'endpoint'>): number | undefined {
  const at = summaries.findIndex(({ name }) => name === round.name);
  return summaries.slice(0, at < 0 ? undefined : at).findLast(({ endpoint }) => endpoint === round.endpoint)?.heardAt;
}

function finite(value: number): number | undefined {
  return Number.isFinite(value) ? value : undefined;
}
