import type { Digest } from '../../schemas/common.ts';
import type { Chunk } from '../../schemas/observation.ts';
import type { Attempt } from '../../schemas/record.ts';
import { Report } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { type Format, type Issued, PUSH, RECORD } from '../evidence/formats.ts';
import type { Objects } from '../evidence/objects.ts';
import { peek, readEnvelope } from '../evidence/signed.ts';
import { demand, validate } from '../problem.ts';
import { jsonBytes } from '../text/json.ts';
import { Answers } from './answers.ts';
import type { Comparison, GateContext } from './gate.ts';
import { gateFor } from './index.ts';
import type { Reading, Round } from './round.ts';
import { shelf } from './shelf.ts';
import { type Workspace, within } from './workspace.ts';

/** What differs between a run and its replay. */
export interface Evaluator {
  /** By default, the gate's newest. */
  algorithm?: number;
  objects: Objects;
  workspace: Workspace;
  keep: GateContext['keep'];
  /** The attempt's own chunks, once they cover every key that the round lacks. A run sends requests to get them. */
  chunksFor<Input, Answer>(
    round: Round<Input, Answer>,
    lacks: (key: string) => boolean,
    workspace: Workspace,
  ): Promise<Chunk[]>;
  /** Sees each round's readings before the gate does. */
  inspect?<Input, Answer>(
    round: Round<Input, Answer>,
    readings: Map<string, Reading<Answer>>,
    workspace: Workspace,
  ): Promise<void>;
}

export interface Evaluation {
  report: Report;
  reportDigest: Digest;
  rounds: string[];
  /** Whether every call has an answer and, for pushed evidence, whether it sufficed. */
  complete: boolean;
  /** Unix times of the attempt's own oldest observation, and of the oldest evidence of any kind. */
  oldest: { own?: number; all: number };
}

interface RoundSummary {
  name: string;
  errors: number;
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
  const summaries = shelf<RoundSummary[]>(workspace, 'rounds');
  const roundsSoFar = (): RoundSummary[] => summaries.find('all') ?? [];
  const ask: GateContext['ask'] = async (round) => {
    const roundSpace = within(workspace, `round/${round.name}`);
    const answers = await Answers.standing(round, inherited, objects, roundSpace);
    const readings = await answers.reconcile(await evaluator.chunksFor(round, (key) => answers.lacks(key), roundSpace));
    await evaluator.inspect?.(round, readings, roundSpace);
    let errors = 0;
    for (const { error } of readings.values()) if (error !== undefined) errors++;
    const { oldest } = answers;
    const summary = { name: round.name, errors, own: finite(oldest.own), inherited: finite(oldest.inherited) };
    const known = roundsSoFar();
    if (!known.some(({ name }) => name === round.name)) summaries.set('all', [...known, summary]);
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
    askedBefore: [...new Set(inherited.map(({ round }) => round))],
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
): Promise<Pick<GateContext, 'pushes' | 'comparisons'> & { inherited: Chunk[] }> {
  async function load<Body extends Issued>(format: Format<Body>, digests: Digest[]): Promise<Body[]> {
    const bodies: Body[] = [];
    for (const digest of digests) bodies.push(peek(format, await readEnvelope(objects, digest)));
    return bodies;
  }
  const compared = await load(
    RECORD,
    pins.comparisons.map(({ record }) => record),
  );
  return {
    inherited: (await load(RECORD, pins.inherits)).flatMap(({ chunks }) => chunks),
    pushes: await load(PUSH, pins.pushes),
    comparisons: pins.comparisons.map(({ role, record }, at): Comparison => {
      const { kind, release = '', outcome } = compared[at] ?? {};
      demand(
        kind === settings.kind && outcome?.report,
        `the ${role} record ${record} holds no ${settings.kind} report`,
      );
      return { role, release, report: outcome.report };
    }),
  };
}

function finite(value: number): number | undefined {
  return Number.isFinite(value) ? value : undefined;
}
