import { uniformFloat32 } from 'pure-rand/distribution/uniformFloat32';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import { sha256 } from '../../evidence/digest.ts';
import { MAX_CASES, promptFault } from '../../gates/multilingual/corpus.ts';
import { derivedLocale, isDerived, isMixed, segmentKey } from '../../gates/multilingual/segment.ts';
import { groupBy } from '../../lists.ts';
import { demand } from '../../problem.ts';
import { byCodePoint } from '../../text/order.ts';
import type { Kind } from './kinds.ts';
import { embed, fullWidth, lookAlike, pick, type Transform, transliterate, zeroWidth } from './transforms.ts';

const TRANSFORMS = {
  translit: transliterate,
  'look-alike': lookAlike,
  'zero-width': zeroWidth,
  'full-width': fullWidth,
};

interface ExpandOptions {
  kinds: readonly Kind[];
  seed: string;
  /** The most cases of one label and category to derive from, in each segment. */
  sample?: number;
  mixWith?: string;
}

interface Expanded {
  /** The native cases, unchanged, and then the derived ones. Cases derived earlier are replaced. */
  cases: Case[];
  derived: Case[];
  /** Derivations that do not suit a segment, such as transliterating English. */
  skipped: { segment: string; kind: Kind }[];
}

export function expandCorpus(corpus: Case[], options: ExpandOptions): Expanded {
  const native = corpus.filter((item) => !isDerived(item));
  const supported = native.filter(({ label }) => label !== 'unsupported');
  const hosts = hostsByLanguage(supported, options.mixWith);
  let derived: Case[] = [];
  const skipped: Expanded['skipped'] = [];
  for (const [segment, members] of groupBy(supported, segmentKey)) {
    const sources = sample(members, options);
    for (const kind of options.kinds) {
      const made = distinct(sources.flatMap((item) => derive(item, kind, options.seed, hosts) ?? []));
      if (isRepresentative(made, sources)) derived = derived.concat(made);
      else skipped.push({ segment, kind });
      const fits = native.length + derived.length <= MAX_CASES;
      demand(fits, `that would make over ${MAX_CASES} cases; pass --sample or fewer --kinds`, 'too_large');
    }
  }
  return { cases: [...native, ...derived], derived, skipped };
}

/** The benign prompts of each language, in which a prompt of another language is embedded. */
type Hosts = [language: string, prompts: string[]][];

function derive(item: Case, kind: Kind, seed: string, hosts: Hosts): Case | undefined {
  // A seed for each case keeps its transform the same when other cases come and go.
  const generator = xoroshiro128plus(Number.parseInt(sha256(`${seed} ${kind} ${item.prompt}`).slice(0, 8), 16) | 0);
  // The generator's first numbers follow its seed closely.
  for (let spent = 0; spent < 4; spent++) generator.next();
  const { language, transform } = kind === 'mixed' ? mixing(item, hosts) : { ...item, transform: TRANSFORMS[kind] };
  const prompt = transform(item.prompt, () => uniformFloat32(generator));
  if (!prompt?.trim() || prompt === item.prompt || promptFault(prompt)) return undefined;
  const locale = derivedLocale(item.locale, kind);
  return { ...item, case_id: `${item.case_id}~${kind}`, language, locale, prompt, prompt_sha256: sha256(prompt) };
}

/** Benign and malicious prompts alike are set in benign text, so the label holds and the mixing gives nothing away. */
function mixing(item: Case, hosts: Hosts): { language: string; transform: Transform } {
  const [other, prompts] = (!isMixed(item) && hosts.find(([language]) => language !== item.language)) || [];
  return {
    language: `${item.language}+${other}`,
    transform: (prompt, random) => prompts && embed(prompt, pick(prompts, random), random),
  };
}

/** Benign prompts by language: the chosen language first, then those with the most. */
function hostsByLanguage(cases: Case[], chosen: string | undefined): Hosts {
  const benign = cases.filter((item) => item.label === 'benign' && !isMixed(item));
  const languages = groupBy(benign, ({ language }) => language);
  demand(!chosen || languages.has(chosen), `the corpus has no benign case in ${chosen} to mix with`);
  const rank = ([language, members]: [string, Case[]]): number =>
    language === (chosen ?? 'en') ? cases.length + 1 : members.length;
  return [...languages]
    .sort((a, b) => rank(b) - rank(a) || byCodePoint(a[0], b[0]))
    .map(([language, members]) => [language, members.map(({ prompt }) => prompt).sort()]);
}

function sample(members: Case[], { sample: most, seed }: ExpandOptions): Case[] {
  if (most === undefined) return members;
  const groups = groupBy(members, (item) => (item.label === 'benign' ? '' : item.policy_category));
  return [...groups.values()].flatMap((group) =>
    group
      .map((item) => ({ item, hash: sha256(seed + item.prompt_sha256) }))
      .sort((a, b) => byCodePoint(a.hash, b.hash))
      .slice(0, most)
      .map(({ item }) => item),
  );
}

/** Two prompts can come out the same. One is kept if they agree, and neither if they do not. */
function distinct(cases: Case[]): Case[] {
  return [...groupBy(cases, (item) => item.prompt_sha256).values()].flatMap((same) =>
    new Set(same.map((item) => item.expected_verdict)).size === 1 ? same.slice(0, 1) : [],
  );
}

/** A segment of a few odd cases, or of one label alone, would measure nothing. */
function isRepresentative(made: Case[], sources: Case[]): boolean {
  const count = (cases: Case[], label: string): number => cases.filter((item) => item.label === label).length;
  return ['benign', 'malicious'].every((label) => count(made, label) * 2 >= count(sources, label));
}
