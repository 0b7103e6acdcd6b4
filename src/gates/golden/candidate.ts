import type { Sample } from '../../../schemas/gates/golden-report.ts';
import type { Finding } from '../../../schemas/report.ts';
import { callKey } from '../../calls/round.ts';
import { sha256 } from '../../evidence/digest.ts';
import { chatRound } from '../../protocols/chat/round.ts';
import { scratchMap } from '../../workflow/scratch-map.ts';
import { type CallFailure, collect } from './collect.ts';
import type { Reference } from './compare.ts';
import { hasSecondLook } from './earlier.ts';
import { criticalFindings, samplingFindings, uncountedFindings, unmeasured } from './findings.ts';
import { type ComparedLook, judgeInTwoLooks, type Look, type LookName } from './looks.ts';
import type { PromptEntry } from './prompts.ts';
import type { GoldenRun } from './run.ts';
import { batchOf, countsOf, type PromptSamples, storedSamples, takeSamples } from './sampling.ts';
import { judgeUncounted, type UncountedFailure } from './uncounted.ts';

export interface Sampled extends ComparedLook {
  /** One list for each look that was taken. */
  tallies: PromptSamples[][];
  uncounted: UncountedFailure[];
  samplesOf(entry: PromptEntry): Sample[];
}

/** Samples the model under test: a release's candidate, or production when the run is for a baseline. */
export async function sampleCandidate(run: GoldenRun, references: readonly Reference[]): Promise<Sampled> {
  const { settings, context, prompts, purpose } = run;
  const samples = purpose.isJudged ? settings.samples : { ...settings.samples, further: 0 };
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
  const secondStands = hasSecondLook(run);
  const compared = await judgeInTwoLooks({ ...settings, samples }, prompts.entries, references, take, secondStands);
  const tallies = [...looks.values()];
  const samplesOf = ({ id }: PromptEntry): Sample[] =>
    [...looks.keys()].flatMap((name) => storedSamples(run, name).get(id));
  const uncounted = await judgeUncounted(run, tallies.flat(), samplesOf);
  const findings = [...compared.findings, ...uncountedFindings(uncounted)];
  return { ...compared, findings, tallies, uncounted, samplesOf };
}

/** Replies that could not be read are left out, or an overloaded production would end its own approval. */
export function showsCriticalFailure({ tallies, uncounted }: Sampled): boolean {
  const inSamples = tallies.flat().some(({ critical, failures }) => critical.length > failures.length);
  return inSamples || uncounted.some(({ unread }) => !unread);
}

/** Another version in production is the very thing that a renewal must report, and sampling it would be wasted. */
export async function versionFindings(run: GoldenRun): Promise<Finding[]> {
  const { settings, context, purpose } = run;
  const { probe, ...round } = chatRound(settings, batchOf(run, 'first-look'));
  if (!purpose.asksVersion || !probe) return [];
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
