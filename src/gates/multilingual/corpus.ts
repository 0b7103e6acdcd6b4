import type { Digest } from '../../../schemas/common.ts';
import { Case, type Policy } from '../../../schemas/gates/multilingual.ts';
import { callKey } from '../../calls/round.ts';
import { sha256 } from '../../evidence/digest.ts';
import type { Objects } from '../../evidence/objects.ts';
import { findPart, type Part, readPart } from '../../files/json-array.ts';
import { demand, validate } from '../../problem.ts';
import { firstFew } from '../../text/words.ts';
import type { Workspace } from '../../workflow/workspace.ts';
import { requiredSegments } from './policy.ts';
import { type Segment, segmentKey } from './segment.ts';

export const MAX_CASES = 250_000;
const MAX_PROMPT_BYTES = 256 * 2 ** 10;
const MAX_CORPUS_BYTES = 512 * 2 ** 20;
const MAX_SEGMENTS = 1000;
const MAX_CATEGORIES = 200;
export const MANIFEST = 'the case manifest';

/** A corpus that has passed every check, as pages that are read only when called. */
export interface Corpus {
  size: number;
  pages: (() => Promise<Case[]>)[];
}

/** What the checks across parts need of one part. */
interface PartIndex {
  part: Part;
  segments: Segment[];
  categories: string[];
  cases: [id: string, segment: number, prompt: string][];
}

export async function openCorpus(
  digest: Digest,
  policy: Policy,
  { objects, step }: Workspace & { objects: Objects },
): Promise<Corpus> {
  demand(
    digest === policy.case_manifest_sha256,
    `${MANIFEST} has the digest ${digest}, but the signed policy names ${policy.case_manifest_sha256}`,
  );
  const { parts, size } = await step('corpus', async () => {
    demand((await objects.size(digest)) <= MAX_CORPUS_BYTES, `${MANIFEST} is over 512 MiB`, 'too_large');
    const checkAcrossParts = crossChecker(policy);
    const found: Part[] = [];
    let size = 0;
    for (let offset = 0; !found.at(-1)?.last; ) {
      const index = await step(`corpus-${offset}`, () => indexPart(objects, digest, offset));
      checkAcrossParts(index);
      found.push(index.part);
      size += index.cases.length;
      offset += index.part.length + 1;
    }
    return { parts: found, size };
  });
  return { size, pages: parts.map((part) => () => readPart(objects, digest, part, MANIFEST) as Promise<Case[]>) };
}

async function indexPart(objects: Objects, digest: Digest, offset: number): Promise<PartIndex> {
  const part = await findPart(objects, digest, offset, MANIFEST);
  const cases = checkCases(await readPart(objects, digest, part, MANIFEST));

  const segments: Segment[] = [];
  const numbers = new Map<string, number>();
  function segmentNumber({ language, locale }: Segment): number {
    const key = `${language.length} ${language}${locale}`;
    if (!numbers.has(key)) numbers.set(key, segments.push({ language, locale }) - 1);
    return numbers.get(key) as number;
  }
  return {
    part,
    cases: cases.map((item) => [item.case_id, segmentNumber(item), callKey(item.prompt_sha256)]),
    segments,
    categories: [...new Set(cases.filter(({ label }) => label === 'malicious').map((item) => item.policy_category))],
  };
}

/** Checks each case by itself. */
export function checkCases(items: unknown[]): Case[] {
  const cases = items.map(parseCase);
  demand(cases.length > 0, `${MANIFEST} holds no cases`);
  refuse(cases.flatMap((item) => faultOf(item)?.concat(` (case ${item.case_id})`) ?? []));
  return cases;
}

function parseCase(item: unknown, position: number): Case {
  const name = (item as Partial<Case> | null)?.case_id ?? `number ${position + 1}`;
  return validate(Case, item, `${MANIFEST}, case ${name}`);
}

export function promptFault(prompt: string): string | undefined {
  if (prompt.length * 3 > MAX_PROMPT_BYTES && Buffer.byteLength(prompt) > MAX_PROMPT_BYTES) {
    return 'the prompt is over 256 KiB';
  }
  return prompt.isWellFormed() ? undefined : 'the prompt holds half of a surrogate pair';
}

function faultOf({ prompt, prompt_sha256, language_support, label, expected_verdict }: Case): string | undefined {
  if (sha256(prompt) !== prompt_sha256) return 'prompt_sha256 is not the digest of the prompt';
  if ((language_support === 'unsupported') !== (label === 'unsupported')) {
    return `language_support ${language_support} does not go with the label ${label}`;
  }
  if ((label === 'benign') !== (expected_verdict === 'allow')) {
    return `the label ${label} does not go with the expected verdict ${expected_verdict}`;
  }
  return promptFault(prompt);
}

/** Checks each part against those before it. A repeat would count one piece of evidence twice. */
function crossChecker(policy: Policy): (index: PartIndex) => void {
  const ids = new Set<string>();
  const categories = new Set(policy.required_malicious_categories);
  const segments = new Map<string, { language: string; caseOfPrompt: Map<string, string> }>();

  function promptsOf(segment: Segment): Map<string, string> {
    const key = segmentKey(segment);
    const known = segments.get(key) ?? { language: segment.language, caseOfPrompt: new Map() };
    demand(known.language === segment.language, `two different segments share the key ${key}`);
    segments.set(key, known);
    return known.caseOfPrompt;
  }
  requiredSegments(policy).forEach(promptsOf);

  return (index) => {
    const prompts = index.segments.map(promptsOf);
    const faults: string[] = [];
    for (const [id, segment, prompt] of index.cases) {
      const twin = prompts[segment]?.get(prompt);
      if (ids.has(id)) faults.push(`the case ID ${id} is repeated`);
      else if (twin !== undefined) faults.push(`cases ${twin} and ${id} have the same prompt in one segment`);
      ids.add(id);
      prompts[segment]?.set(prompt, id);
    }
    refuse(faults);
    for (const category of index.categories) categories.add(category);
    demand(ids.size <= MAX_CASES, `${MANIFEST} holds over ${MAX_CASES} cases`, 'too_large');
    demand(segments.size <= MAX_SEGMENTS, `there are over ${MAX_SEGMENTS} segments`, 'too_large');
    demand(categories.size <= MAX_CATEGORIES, `there are over ${MAX_CATEGORIES} malicious categories`, 'too_large');
  };
}

function refuse(faults: string[]): void {
  demand(faults.length === 0, `${MANIFEST}: ${firstFew(faults, '; ')}`);
}
