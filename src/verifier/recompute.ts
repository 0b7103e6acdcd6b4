import * as z from 'zod';
import { Digest } from '../../schemas/common.ts';
import type { GateResult } from '../../schemas/decision.ts';
import type { Outcome } from '../../schemas/record.ts';
import { GateStatus, type Report } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { sha256 } from '../evidence/digest.ts';
import { parseJson } from '../files/json.ts';
import { type Evaluation, evaluateAttempt } from '../gates/evaluation.ts';
import { demand, validate } from '../problem.ts';
import { outcomeOf } from '../releases/record.ts';
import { CLOCK_SKEW_MS } from '../time.ts';
import { within } from '../workflow/workspace.ts';
import type { Bound } from './binding.ts';
import type { Replayer } from './input.ts';

const OPENING_BRACKET = 0x5b;
const StoredReport = z.looseObject({ status: GateStatus, findings: z.array(z.unknown()), results: z.array(Digest) });

/** Makes a record's report again from the raw observations, and demands every fact that the signed one states. */
export async function recompute(
  { record, records }: Pick<Bound, 'record' | 'records'>,
  settings: GateSettings,
  replayer: Replayer,
): Promise<Evaluation & Pick<GateResult, 'spot_check'>> {
  const { objects, workspace } = replayer;
  const { chunks, outcome, started_at, algorithm } = record.body;
  // Reports of the first algorithm hold sentences, and its bundles hold no reports. Its outcome is what must match.
  const stored = algorithm === 1 ? undefined : await readStored(outcome.report as Digest, replayer);
  const spot = settings.spot_check && replayer.spotCheck(settings, record, records);
  const evaluation = await evaluateAttempt(record.body, settings, {
    algorithm,
    objects,
    workspace: within(workspace, 'replay'),
    chunksFor: async () => chunks,
    inspect: spot?.inspect,
    async keep(bytes) {
      const digest = sha256(bytes);
      const isOtherPage = stored && bytes[0] === OPENING_BRACKET && !stored.results.includes(digest);
      if (isOtherPage) workspace.scratch.set(`page/${digest}`, bytes);
      replayer.keep?.(bytes, digest);
      return digest;
    },
  });
  const stray = chunks.find(({ round }) => !evaluation.rounds.includes(round));
  demand(!stray, `chunk ${stray?.sha256} belongs to no round that the gate asks`);
  const borrowed = (evaluation.oldest.own ?? Number.POSITIVE_INFINITY) < Date.parse(started_at) - CLOCK_SKEW_MS;
  demand(!borrowed, 'the record holds observations from before its run began');

  const replayed = outcomeOf(evaluation);
  const differs =
    differingField(outcome, replayed, algorithm) ?? (await differingFact(stored, evaluation.report, replayer));
  const gives = `its observations give ${replayed.status}, and differ from it in ${differs}`;
  demand(!differs, `the record says ${outcome.status}, but ${gives}`);
  await replayer.onReport?.(settings.name, evaluation.report, stored);
  return { ...evaluation, spot_check: spot?.result() };
}

async function readStored(digest: Digest, { objects }: Replayer): Promise<Report> {
  return validate(StoredReport, parseJson(await objects.read(digest), 'the report'), 'the report') as Report;
}

function differingField(signed: Outcome, replayed: Outcome, algorithm: number): string | undefined {
  const newer = algorithm > 1 ? ['proven_by', 'failed_critical'] : [];
  const fields = ['status', 'complete', 'observed_since', 'proven_bad', ...newer];
  return fields.find((field) => String(Reflect.get(signed, field)) !== String(Reflect.get(replayed, field)));
}

/** Notes are for the reader, and decide nothing. */
async function differingFact(
  stored: Report | undefined,
  made: Report,
  replayer: Replayer,
): Promise<string | undefined> {
  if (!stored) return undefined;
  const { results, notes: _notes, ...facts } = stored;
  const inReport = contradiction(facts, made, 'report');
  if (inReport || results.length !== made.results.length) return inReport ?? 'report.results';
  const { objects, workspace } = replayer;
  for (const [number, page] of results.entries()) {
    if (page === made.results[number]) continue;
    const inPage = await workspace.step(`compare-${number}`, async () => {
      const remade = workspace.scratch.get(`page/${made.results[number]}`);
      const [was, is] = [await objects.read(page), remade].map((bytes) => bytes && parseJson(bytes, 'the results'));
      return contradiction(was, is, `results.${number}`) ?? null;
    });
    if (inPage) return inPage;
  }
  return undefined;
}

/** Where the first value states something that the second does not. A later Lockgate may add fields, and nothing else. */
export function contradiction(stated: unknown, made: unknown, path: string): string | undefined {
  if (typeof stated !== 'object' || stated === null) {
    return JSON.stringify(stated) === JSON.stringify(made) ? undefined : path;
  }
  if (typeof made !== 'object' || made === null || Array.isArray(stated) !== Array.isArray(made)) return path;
  if (Array.isArray(stated) && stated.length !== (made as unknown[]).length) return path;
  for (const [key, value] of Object.entries(stated)) {
    const found = contradiction(value, Object.hasOwn(made, key) ? Reflect.get(made, key) : undefined, `${path}.${key}`);
    if (found) return found;
  }
  return undefined;
}
