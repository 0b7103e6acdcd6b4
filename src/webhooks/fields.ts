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
  const wanted = ['release', 'digest', 'version', 'sandbox_image'] as const;
  const [release, digest, version, image] = wanted.map((name) => firstOf(mapping[name], event));
  const missing = wanted.filter((_, at) => ![release, digest, version, image || !needsImage][at]);
  demand(release && digest && version && missing.length === 0, missing.map((n) => lackOf(n, mapping[n])).join('; '));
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
    demand(found, lackOf(name, [field]));
    return found;
  };
  const id = validate(ReleaseId, find('release', fields.release).text, "the event's release ID");
  return { id, digest: fields.digest === null ? undefined : digestOf(find('digest', fields.digest)).digest };
}

/** Refuses a path or pattern that could never be used, when the suite is published rather than when an event comes. */
export function checkField(field: DigestField, what: string): void {
  const template = templateOf(field);
  const stray = /^\$|[{}]/.test(template.replace(PLACEHOLDER, '_'));
  demand(!stray, `${what}: write each path in double braces, as {{$.a.b}}`);
  try {
    for (const [, path = ''] of template.matchAll(PLACEHOLDER)) compile(path);
    if (typeof field !== 'string' && 'match' in field) RE2JS.compile(field.match);
  } catch (error) {
    throw new Problem('invalid', `${what}: ${messageOf(error)}`);
  }
}

interface Found {
  text: string;
  isReference: boolean;
}

function firstOf(fields: DigestField[], event: unknown): Found | undefined {
  for (const field of fields) {
    const filled = fill(templateOf(field), event);
    const text = filled && typeof field !== 'string' && 'match' in field ? excerpt(filled, field.match) : filled;
    if (text) return { text, isReference: typeof field !== 'string' && 'hash_of' in field };
  }
  return undefined;
}

function fill(template: string, event: unknown): string | undefined {
  let complete = true;
  const text = template.replace(PLACEHOLDER, (_, path: string) => {
    const values = findAll(path, event).filter((value) => value !== null && value !== '');
    const usable = values.every((value) => typeof value === 'string' || Number.isSafeInteger(value));
    demand(usable, `the value at ${path} is neither text nor a whole number`);
    const value = theOne(values.map(String), path);
    complete &&= value !== undefined;
    return value ?? '';
  });
  return complete ? text.trim() : undefined;
}

function excerpt(text: string, pattern: string): string | undefined {
  const matcher = RE2JS.compile(pattern, RE2JS.MULTILINE).matcher(text.replaceAll('\r\n', '\n'));
  const values: string[] = [];
  while (matcher.find()) values.push(matcher.group(Math.min(1, matcher.groupCount())) ?? '');
  return theOne(values, `the pattern ${pattern}`);
}

/** A release is bound to its candidate for good, so nothing is guessed. */
function theOne(values: string[], where: string): string | undefined {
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

function templateOf(field: DigestField): string {
  if (typeof field === 'string') return field;
  return 'from' in field ? field.from : field.hash_of;
}

function lackOf(name: string, fields: Place[]): string {
  const worded = fields.find((field) => typeof field !== 'string' && 'inWords' in field);
  if (worded) return `the event gives no ${name} (add ${worded.inWords})`;
  const places = fields.map((field) =>
    typeof field !== 'string' && 'match' in field ? `${field.match} in ${field.from}` : templateOf(field),
  );
  const where = places.length > 0 ? `nothing at ${places.join(' or ')}` : `set the source's ${name} in the suite`;
  return `the event gives no ${name} (${where})`;
}
