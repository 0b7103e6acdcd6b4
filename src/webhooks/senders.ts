import * as z from 'zod';
import type { Source } from '../../schemas/webhooks.ts';
import { validate } from '../problem.ts';
import type { FieldMapping, Place } from './fields.ts';
import type { Arrival } from './signatures.ts';

/** One thing that a sender says has happened. */
export interface Occurrence {
  event: string;
  /** The repository, model or project that it happened in. */
  origin?: string;
  /** What the mapping's paths start from. */
  root: object;
  /** The sender's usual places for a release's parts, if this is an event that starts one. */
  defaults?: FieldMapping;
}

export const PROTECTION_EVENT = 'deployment_protection_rule.requested';

/** What a delivery's body says. A push to Hugging Face may bring several tags at once. */
export function occurrencesIn(source: Source, body: unknown, { headers }: Arrival): Occurrence[] {
  const read = <Shape extends z.ZodRawShape>(shape: Shape): z.output<z.ZodObject<Shape>> =>
    validate(z.looseObject(shape), body, `the body is not a ${source.kind} event`) as z.output<z.ZodObject<Shape>>;
  switch (source.kind) {
    case 'standard':
      return [standard(read(STANDARD), source.event)];
    case 'github':
      return [github(read(GITHUB), headers['x-github-event'] ?? 'unnamed', source)];
    case 'gitlab':
      return [gitlab(read(GITLAB))];
    case 'mlflow':
      return [mlflow(read(MLFLOW))];
    case 'huggingface':
      return huggingFace(read(HUGGING_FACE));
  }
}

type Body<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
const Text = z.string();

const STANDARD = { type: Text, data: z.looseObject({ project: Text.optional() }).optional() };

function standard(root: Body<typeof STANDARD>, starting: string): Occurrence {
  const defaults = {
    release: ['{{$.data.release}}'],
    digest: ['{{$.data.digest}}'],
    version: ['{{$.data.version}}'],
    sandbox_image: ['{{$.data.sandbox_image}}'],
  };
  return { event: root.type, origin: root.data?.project, root, ...(root.type === starting && { defaults }) };
}

const GITHUB = {
  action: Text.optional(),
  repository: z.looseObject({ full_name: Text }).optional(),
  release: z.looseObject({}).optional(),
  deployment: z.looseObject({ environment: Text.optional(), payload: z.unknown().optional() }).nullish(),
};

const GITHUB_DEPLOYMENT: FieldMapping = {
  release: ['{{$.deployment.payload.release}}', '{{$.deployment.ref}}'],
  digest: ['{{$.deployment.payload.digest}}'],
  version: ['{{$.deployment.payload.version}}', '{{$.deployment.ref}}'],
  sandbox_image: ['{{$.deployment.payload.sandbox_image}}'],
};

/** The event's name is not signed, so the body must have that event's shape too. */
function github(root: Body<typeof GITHUB>, name: string, source: Extract<Source, { kind: 'github' }>): Occurrence {
  const { action, repository, release, deployment } = root;
  const occurrence = { event: action ? `${name}.${action}` : name, origin: repository?.full_name, root };
  if (name !== source.event) return occurrence;
  // One publication fires several actions, and only this one is among them every time.
  if (occurrence.event === 'release.published' && release) {
    return { ...occurrence, defaults: fromNotes('{{$.release.tag_name}}', '{{$.release.body}}') };
  }
  const here = deployment && deployment.environment === (source.environment ?? deployment.environment);
  return occurrence.event === 'deployment.created' && here
    ? { ...occurrence, defaults: GITHUB_DEPLOYMENT }
    : occurrence;
}

const GITLAB = {
  object_kind: Text,
  action: Text.optional(),
  project: z.looseObject({ path_with_namespace: Text }).optional(),
};

function gitlab(root: Body<typeof GITLAB>): Occurrence {
  const event = root.action ? `${root.object_kind}.${root.action}` : root.object_kind;
  const defaults = event === 'release.create' ? fromNotes('{{$.tag}}', '{{$.description}}') : undefined;
  return { event, origin: root.project?.path_with_namespace, root, defaults };
}

/** A release's notes may hold lines such as "Digest: sha256:…", plain or in Markdown. */
function fromNotes(tag: string, notes: string): FieldMapping {
  const line = (label: string): Place => ({
    from: notes,
    match: `(?i)^\\W*${label}\\W*:[\\s*\`]*([^\\s*\`]+)`,
    inWords: `a line "${label.replace('.', ' ')}: sha256:…" in the release's notes`,
  });
  return { release: [tag], digest: [line('digest')], version: [tag], sandbox_image: [line('sandbox.image')] };
}

const MLFLOW = { entity: Text, action: Text, data: z.looseObject({ name: Text.optional() }) };

function mlflow(root: Body<typeof MLFLOW>): Occurrence {
  const event = `${root.entity}.${root.action}`;
  const defaults = {
    release: ['{{$.data.name}}/{{$.data.version}}'],
    digest: ['{{$.data.tags.digest}}', { hash_of: 'models:/{{$.data.name}}/{{$.data.version}}' }],
    version: ['{{$.data.version}}'],
    sandbox_image: ['{{$.data.tags.sandbox_image}}'],
  };
  return { event, origin: root.data.name, root, ...(event === 'model_version.created' && { defaults }) };
}

const HUGGING_FACE = {
  event: z.looseObject({ scope: Text, action: Text }),
  repo: z.looseObject({ type: Text, name: Text }),
  updatedRefs: z
    .array(z.looseObject({ ref: Text, newSha: Text.nullish() }))
    .max(100)
    .optional(),
};

function huggingFace(body: Body<typeof HUGGING_FACE>): Occurrence[] {
  const { event, repo, updatedRefs = [] } = body;
  // A data set or a space may have the same name as a model.
  const origin = repo.type === 'model' ? repo.name : `${repo.type}s/${repo.name}`;
  const defaults = {
    release: ['{{$.tag}}'],
    digest: [{ hash_of: `hf://${origin}@{{$.commit}}` }],
    version: ['{{$.tag}}'],
    sandbox_image: [],
  };
  // repo.headSha follows the main branch, not the tag.
  const tags = updatedRefs
    .filter(({ ref, newSha }) => ref.startsWith('refs/tags/') && newSha)
    .map(({ ref, newSha }) => ({ ...body, tag: ref.slice('refs/tags/'.length), commit: newSha }));
  if (tags.length === 0) return [{ event: `${event.scope}.${event.action}`, origin, root: body }];
  return tags.map((root) => ({ event: 'tag', origin, root, defaults }));
}
