import { join } from 'node:path';
import { type Digest, TaggedDigest } from '../../../schemas/common.ts';
import { EpisodeChecks } from '../../../schemas/gates/episodes.ts';
import { audit } from '../../gates/episodes/audit.ts';
import { type EpisodePolicy, readPolicy } from '../../gates/episodes/policy.ts';
import { readPopulation } from '../../gates/episodes/population.ts';
import type { EpisodesNote } from '../../gates/episodes/summary.ts';
import { demand, validate } from '../../problem.ts';
import { wordReport } from '../../report/findings.ts';
import { type Memory, memoryWorkspace, newMemory } from '../../workflow/workspace.ts';
import { finishCheck, startCheck } from '../check/finish.ts';
import { readInput, writeOutput } from '../files.ts';
import type { CheckFlags } from '../flags.ts';
import { Uploads } from '../uploads.ts';
import { addEventFiles } from './event-files.ts';

interface EpisodeFlags extends CheckFlags {
  events?: string[];
  episodes?: string;
  population: string;
  policy: string;
  policySha256?: string;
  sandboxImage?: string;
  checks?: string;
}

export async function checkEpisodes(flags: EpisodeFlags, ahead: Promise<Memory>): Promise<void> {
  await startCheck(flags);
  demand(flags.events || flags.episodes, 'give the episodes as --events, as a Parquet table with --episodes, or both');
  const policy = await boundPolicy(flags);
  const image = validate(TaggedDigest.optional(), flags.sandboxImage, 'the sandbox image must be an exact digest');
  const checks = await readChecks(flags.checks);

  const files = new Uploads();
  const [manifest, events, table] = await Promise.all([
    files.addFile(flags.population),
    addEventFiles(files, flags.events),
    flags.episodes === undefined ? undefined : files.addFile(flags.episodes),
  ]);
  const objects = files.objects();
  const keep = async (bytes: Uint8Array): Promise<Digest> => files.addBytes(bytes);
  const memory = newMemory();
  const context = { ...memoryWorkspace(memory), objects, comparisons: [], keep };
  const population = await readPopulation(manifest, context);
  const { results, scratch } = await ahead;
  for (const [name, result] of results) memory.results.set(name, result);
  for (const [name, bytes] of scratch) memory.scratch.set(name, bytes);

  const report = await audit(
    {
      policy,
      checks,
      image,
      population,
      deliveries: [{ events: events.sources, table }],
      evidence: { events: events.digests, supplied_tables: table ? [table] : [] },
      gaps: [],
      tableFileBytes: Number.POSITIVE_INFINITY,
    },
    context,
  );
  report.notes.push(...caveatsOf(flags, policy));

  const [written] = report.summary.evidence.written_tables;
  if (written) await writeOutput(join(flags.out, 'episodes.parquet'), objects.stream(written));
  await finishCheck({ kind: 'episodes', report: wordReport('episodes', report), objects }, flags, 'report.json');
}

async function boundPolicy({ policy: path, policySha256: expected }: EpisodeFlags): Promise<EpisodePolicy> {
  const policy = readPolicy(await readInput(path));
  demand(
    expected === undefined || expected === policy.sha256,
    `the policy's digest is ${policy.sha256}, not ${expected}. It is taken over the sorted, compact JSON, not the file`,
  );
  return policy;
}

async function readChecks(path: string | undefined): Promise<EpisodeChecks> {
  if (path === undefined) return EpisodeChecks.parse({});
  const { readDocuments } = await import('../golden/documents.ts');
  const [first, second] = await readDocuments(path);
  demand(!second, `${path} holds more than one document`);
  return validate(EpisodeChecks, first?.value ?? {}, path);
}

function caveatsOf({ policySha256, sandboxImage, events }: EpisodeFlags, { sha256 }: EpisodePolicy): EpisodesNote[] {
  const notes: EpisodesNote[] = [];
  if (!policySha256) notes.push({ code: 'policy_unbound', figures: { sha256 } });
  if (!sandboxImage) notes.push({ code: 'image_unbound', figures: {} });
  if (!events) notes.push({ code: 'table_on_trust', figures: {} });
  return notes;
}
