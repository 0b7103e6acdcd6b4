import { compile } from 'json-p3';
import { RE2JS } from 're2js';
import { Candidate } from '../../schemas/candidate.ts';
import { ReleaseId, TaggedDigest } from '../../schemas/common.ts';
import type { DigestField } from '../../schemas/webhooks.ts';
import { sha256 } from '../evidence/digest.ts';
import { demand, messageOf, Problem, validate } from '../problem.ts';
import { findAll } from '../protocols/paths.ts';

const PLACEHOLDER = /\{\{\s*(.*?)\s*\}\}/g;

/** Where to look for a value. Lockgate's own patterns say in words what they find. */
export type Place = DigestField | { from: string; match: string; inWords: string };

/** For each part of a release, the places to look, best first. */
export type FieldMapping = Record<'release' | 'digest' | 'version' | 'sandbox_image', Place[]>;

export interface Submission {
  id: string;
  candidate: Candidate;
}

/** The release that an event stands for. The refusal names everything that is missing. */
export function mapEvent(mapping: FieldMapping, event: unknown, needsImage: boolean): Submission {
  const parts = ['release', 'digest', 'version', 'sandbox_image'] as const;
  const found = parts.map((name) => firstOf(mapping[name], event));
  const missing = parts.filter((name, at) => !found[at] && (needsImage || name !== 'sandbox_image'));
  const refusal = missing.map((name) => describeMissing(name, mapping[name])).join('; ');
  const [release, digest, version, image] = found;
  demand(release && digest && version && missing.length === 0, refusal);
  const candidate = {
    ...digestOf(digest),
    version: version.text,
    ...(image && { sandbox_image: tagged(image.text, 'sandbox image') }),
  };
  return {
    id: validate(ReleaseId, release.text, "the event's release ID"),
    candidate: validate(Candidate, candidate, "the event's candidate"),
  };
}

/** The release that an event asks about. */
export function mapQuestion(
  fields: { release: DigestField; digest: DigestField | null },
  event: unknown,
): { id: string; digest?: string } {
  const find = (name: string, field: DigestField): Found => {
    const found = firstOf([field], event);
    demand(found, describeMissing(name, [field]));
    return found;
  };
  const id = validate(ReleaseId, find('release', fields.release).text, "the event's release ID");
  return { id, digest: fields.digest === null ? undefined : digestOf(find('digest', fields.digest)).digest };
}

/** Refuses a path or pattern that could never be used, when the suite is published rather than when an event comes. */
export function checkField(field: DigestField, what: string): void {
  const { template, pattern } = lookupOf(field);
  const stray = /^\$|[{}]/.test(template.replace(PLACEHOLDER, '_'));
  demand(!stray, `${what}: write each path in double braces, as {{$.a.b}}`);
  try {
    for (const [, path = ''] of template.matchAll(PLACEHOLDER)) compile(path);
    if (pattern !== undefined) RE2JS.compile(pattern);
  } catch (error) {
    throw new Problem('invalid', `${what}: ${messageOf(error)}`);
  }
}

interface Found {
  text: string;
  isReference?: boolean;
}

/** Any form of a `Place` in one shape. */
interface Lookup {
  template: string;
  pattern?: string;
  inWords?: string;
  /** The text names the candidate, and its hash serves as the digest. */
  isReference?: boolean;
}

function lookupOf(place: Place): Lookup {
  if (typeof place === 'string') return { template: place };
  if ('hash_of' in place) return { template: place.hash_of, isReference: true };
  return { template: place.from, pattern: place.match, inWords: 'inWords' in place ? place.inWords : undefined };
}

function firstOf(places: Place[], event: unknown): Found | undefined {
  for (const { template, pattern, isReference } of places.map(lookupOf)) {
    const filled = fill(template, event);
    const text = filled && pattern !== undefined ? excerpt(filled, pattern) : filled;
    if (text) return { text, isReference };
  }
  return undefined;
}

function fill(template: string, event: unknown): string | undefined {
  let complete = true;
  const text = template.replace(PLACEHOLDER, (_, path: string) => {
    const values = findAll(path, event).filter((value) => value !== null && value !== '');
    const usable = values.every((value) => typeof value === 'string' || Number.isSafeInteger(value));
    demand(usable, `the value at ${path} is neither text nor a whole number`);
    const value = onlyValue(values.map(String), path);
    complete &&= value !== undefined;
    return value ?? '';
  });
  return complete ? text.trim() : undefined;
}

function excerpt(text: string, pattern: string): string | undefined {
  const matcher = RE2JS.compile(pattern, RE2JS.MULTILINE).matcher(text.replaceAll('\r\n', '\n'));
  const values: string[] = [];
  while (matcher.find()) values.push(matcher.group(Math.min(1, matcher.groupCount())) ?? '');
  return onlyValue(values, `the pattern ${pattern}`);
}

/** A release is bound to its candidate for good, so differing values are refused and none is guessed. */
function onlyValue(values: string[], where: string): string | undefined {
  const distinct = new Set(values).size;
  demand(distinct <= 1, `the event has ${distinct} different values for ${where}`);
  return values[0];
}

function digestOf({ text, isReference }: Found): Pick<Candidate, 'digest' | 'reference'> {
  return isReference ? { digest: `sha256:${sha256(text)}`, reference: text } : { digest: tagged(text, 'digest') };
}

/** Takes a digest as tools print it: bare, in capitals, or after an image's name. */
function tagged(text: string, what: string): string {
  const spelled = text.toLowerCase().replace(/^(?:(?:.*@)?sha256:)?/, 'sha256:');
  return validate(TaggedDigest, spelled, `the event's ${what}`);
}

function describeMissing(name: string, places: Place[]): string {
  const lookups = places.map(lookupOf);
  const inWords = lookups.find((lookup) => lookup.inWords)?.inWords;
  if (inWords) return `the event gives no ${name} (add ${inWords})`;
  const tried = lookups.map(({ template, pattern }) =>
    pattern === undefined ? template : `${pattern} in ${template}`,
  );
  const where = tried.length > 0 ? `nothing at ${tried.join(' or ')}` : `set the source's ${name} in the suite`;
  return `the event gives no ${name} (${where})`;
}
