import type { Sample } from '../../../schemas/gates/golden-report.ts';
import type { Finding } from '../../../schemas/report.ts';
import { callKey } from '../../calls/round.ts';
import { sha256 } from '../../evidence/digest.ts';
import { chatRound, modelFor } from '../../protocols/chat/round.ts';
import { scratchMap } from '../../workflow/scratch-map.ts';
import { type CallFailure, collect } from './collect.ts';
import type { Reference } from './compare.ts';
import { criticalFindings, samplingFindings, unmeasured } from './findings.ts';
import { type ComparedLook, judgeInTwoLooks, type Look, type LookName } from './looks.ts';
import type { PromptEntry } from './prompts.ts';
import type { GoldenRun } from './run.ts';
import { type Batch, countsOf, type PromptSamples, storedSamples, takeSamples } from './sampling.ts';

export interface Sampled extends ComparedLook {
  /** One list for each look that was taken. */
  tallies: PromptSamples[][];
  samplesOf(entry: PromptEntry): Sample[];
}

/** Samples the model under test: a release's candidate, or production when the run is for a baseline. */
export async function sampleCandidate(run: GoldenRun, references: readonly Reference[]): Promise<Sampled> {
  const { settings, context, prompts } = run;
  // A capture is not judged, so it has nothing to settle.
  const samples = context.purpose === 'capture' ? { ...settings.samples, further: 0 } : settings.samples;
  const looks = new Map<LookName, PromptSamples[]>();
  const take = async (name: LookName): Promise<Look> => {
    const batch = batchOf(run, name);
    const tallies = await takeSamples(run, batch);
    looks.set(name, tallies);
    // Algorithm 1 lost the first look's faults when an earlier attempt's second look was pooled with it.
    const counted = context.algorithm === 1 ? [tallies] : [...looks.values()];
    const findings = counted.flatMap((look) => [...samplingFindings(look, batch.endpoint), ...criticalFindings(look)]);
    return { counts: countsOf(tallies), findings };
  };
  const secondStands = context.askedBefore.includes('second-look');
  const compared = await judgeInTwoLooks({ ...settings, samples }, prompts.entries, references, take, secondStands);
  return {
    ...compared,
    tallies: [...looks.values()],
    samplesOf: ({ id }) => [...looks.keys()].flatMap((name) => storedSamples(run, name).get(id)),
  };
}

/**
 * Other runs wait for their version to be deployed. A renewal asks once, since another version in production is the
 * very thing that it must report, and sampling that version would be wasted.
 */
export async function versionFindings(run: GoldenRun): Promise<Finding[]> {
  const { settings, context } = run;
  const { probe, ...round } = chatRound(settings, batchOf(run, 'first-look'));
  if (context.purpose !== 'renewal' || !probe) return [];
  const key = callKey(sha256('version'));
  const failures = scratchMap<CallFailure | null>(context, 'version');
  const pages = [async () => [{ key, input: probe }]];
  await collect(context, { ...round, name: 'version', pages }, (_, reply) => {
    failures.set(key, 'error' in reply ? { error: reply.error, detail: reply.detail } : null);
  });
  const failure = failures.get(key);
  if (!failure) return [];
  const figures = { version: context.candidate.version, ...failure };
  return [unmeasured('production', { check: 'version', figures }, 'capture_baseline')];
}

export function batchOf({ settings, context }: GoldenRun, name: LookName): Batch {
  const { version } = context.candidate;
  const isRelease = context.purpose === 'release';
  const firstLook = isRelease ? settings.samples.candidate : settings.samples.baseline;
  return {
    name,
    endpoint: isRelease ? 'candidate' : 'production',
    model: modelFor(settings, version),
    version: settings.accept_unversioned ? undefined : version,
    ...(name === 'first-look' ? { first: 0, count: firstLook } : { first: firstLook, count: settings.samples.further }),
  };
}
