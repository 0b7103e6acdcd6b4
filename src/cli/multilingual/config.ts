import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import * as z from 'zod';
import { ImportOptions } from '../../../schemas/corpus.ts';
import { type Case, MultilingualSettings, OptionsConfig, type Policy } from '../../../schemas/gates/multilingual.ts';
import { prospectsOf } from '../../corpus/plan/ideal.ts';
import { describePolicy, policyBytes, roomForBatch, startingPolicy, updatedPolicy } from '../../corpus/policy.ts';
import { sha256 } from '../../evidence/digest.ts';
import { bytesObjects } from '../../evidence/objects.ts';
import { checkFormat } from '../../gates/multilingual/classifier.ts';
import { openCorpus } from '../../gates/multilingual/corpus.ts';
import { parsePolicy } from '../../gates/multilingual/policy.ts';
import type { UntestedKind } from '../../gates/multilingual/untested.ts';
import { demand } from '../../problem.ts';
import { mappingOf } from '../../protocols/classifier/presets.ts';
import { memoryWorkspace } from '../../workflow/workspace.ts';
import { loadCorpus, readSources } from '../corpus/load.ts';
import { checkNames, writeSignedPolicy } from '../corpus/signing.ts';
import { readInput } from '../files.ts';
import type { ConfigContext, GateConfig } from '../suite/gate-config.ts';

const schema = MultilingualSettings.omit({ files: true }).extend({
  ...OptionsConfig.shape,
  corpus: z
    .union([z.string(), z.array(z.string()).min(1)])
    .describe('A case manifest, or prompts in CSV, TSV, JSON, JSON Lines, YAML or Parquet.'),
  import: ImportOptions.prefault({}).describe('How to read files of prompts.'),
  policy: z.string().optional().describe('By default NAME.policy.json, which the first publish writes.'),
});
type MultilingualEntry = z.infer<typeof schema>;

const REMEDIES: Record<UntestedKind, string> = {
  unsupported: 'label the prompts of a language that the classifier does not cover "unsupported"',
  mixed: 'add prompts in a language such as es+en, or derive them with lockgate expand',
};

export const multilingualConfig: GateConfig<typeof schema> = { schema, settings };

async function settings(entry: MultilingualEntry, context: ConfigContext): Promise<MultilingualSettings> {
  const { corpus: named, import: options, policy: chosen, ...rest } = entry;
  const gate = { ...rest, classifier: mappingOf(rest.classifier) };
  checkFormat(gate);
  const pathOf = (path: string): string => relative('.', context.resolve(path));
  const paths = [named].flat().map(pathOf);
  const corpus = await loadCorpus(await readSources(paths), options, context.warn);
  const manifest = corpus.manifest();
  const digest = sha256(manifest);

  // A manifest and a policy of the user's own are signed as they are. Any other policy follows its corpus.
  const follows = corpus.imported || chosen === undefined;
  const path = pathOf(chosen ?? `${gate.name}.policy.json`);
  // A mistyped name must not bring in the default policy.
  const starts = chosen === undefined && !existsSync(path);
  let bytes = starts
    ? policyBytes(startingPolicy(corpus.cases, digest, roomForBatch(gate.batch)))
    : await readInput(path);
  if (follows) bytes = following(bytes, corpus.cases, digest);
  const policy = parsePolicy(bytes);

  checkNames(policy, digest, path, paths);
  await openCorpus(digest, policy, { ...memoryWorkspace(), objects: bytesObjects(new Map([[digest, manifest]])) });
  checkProspects(corpus.cases, policy, gate, context);

  if (follows && context.policyKey) await writeSignedPolicy(path, bytes, context.policyKey);
  if (starts) context.warn(`${gate.name} starts with the default policy, in ${path}: ${describePolicy(policy)}.`);
  return { ...gate, files: { corpus: context.addBytes(manifest), policy: context.addBytes(bytes) } };
}

/** The bytes stay as they are while the corpus does, so that publishing again expires no approval. */
function following(bytes: Uint8Array, cases: Case[], manifest: string): Uint8Array {
  const policy = parsePolicy(bytes);
  return policy.case_manifest_sha256 === manifest ? bytes : policyBytes(updatedPolicy(policy, cases, manifest));
}

function checkProspects(
  cases: Case[],
  policy: Policy,
  gate: Omit<MultilingualSettings, 'files'>,
  { warn }: ConfigContext,
): void {
  const { warning, untested } = prospectsOf(cases, policy, gate);
  const unexplained = untested.filter((kind) => !gate.untested[kind]);
  const advice = unexplained.map(
    (kind) => `no ${kind}-language segment: ${REMEDIES[kind]}, or say why not with untested: {${kind}: REASON}`,
  );
  demand(advice.length === 0, `the corpus of ${gate.name} has\n  ${advice.join('\n  ')}`);
  if (warning) warn(`${gate.name}: ${warning}`);

  const requests = Math.ceil(new Set(cases.map((item) => item.prompt_sha256)).size / gate.batch);
  const { max_calls = requests } = gate.limits;
  if (requests > max_calls)
    warn(`${gate.name}: a first run needs ${requests} requests, and max_calls is ${max_calls}.`);
}
