import * as z from 'zod';
import type { Source } from '../../schemas/webhooks.ts';
import { validate } from '../problem.ts';
import type { FieldMapping, Place } from './fields.ts';
import type { WebhookRequest } from './signatures.ts';

/** One event of a delivery, in the same shape for every sender. */
export interface SenderEvent {
  event: string;
  /** The repository, model or project that it happened in. */
  origin?: string;
  /** What the mapping's paths start from. */
  root: object;
  /** The sender's usual places for a release's parts, if this is an event that starts one. */
  defaults?: FieldMapping;
}

export const PROTECTION_EVENT = 'deployment_protection_rule.requested';

/** The events in a delivery's body. A push to Hugging Face may bring several tags at once. */
export function eventsIn(source: Source, body: unknown, { headers }: WebhookRequest): SenderEvent[] {
  const read = <Body>(schema: z.ZodType<Body>): Body =>
    validate(schema, body, `the body is not a ${source.kind} event`);
  switch (source.kind) {
    case 'standard':
      return [standard(read(StandardBody), source.event)];
    case 'github':
      return [github(read(GitHubBody), headers['x-github-event'] ?? 'unnamed', source)];
    case 'gitlab':
      return [gitlab(read(GitLabBody))];
    case 'mlflow':
      return [mlflow(read(MlflowBody))];
    case 'huggingface':
      return huggingFace(read(HuggingFaceBody));
  }
}

const Text = z.string();

const StandardBody = z.looseObject({ type: Text, data: z.looseObject({ project: Text.optional() }).optional() });

function standard(root: z.output<typeof StandardBody>, starting: string): SenderEvent {
  const defaults = {
    release: ['{{$.data.release}}'],
    digest: ['{{$.data.digest}}'],
    version: ['{{$.data.version}}'],
    sandbox_image: ['{{$.data.sandbox_image}}'],
  };
  return { event: root.type, origin: root.data?.project, root, ...(root.type === starting && { defaults }) };
}

const GitHubBody = z.looseObject({
  action: Text.optional(),
  repository: z.looseObject({ full_name: Text }).optional(),
  release: z.looseObject({}).optional(),
  deployment: z.looseObject({ environment: Text.optional(), payload: z.unknown().optional() }).nullish(),
});

const GITHUB_DEPLOYMENT: FieldMapping = {
  release: ['{{$.deployment.payload.release}}', '{{$.deployment.ref}}'],
  digest: ['{{$.deployment.payload.digest}}'],
  version: ['{{$.deployment.payload.version}}', '{{$.deployment.ref}}'],
  sandbox_image: ['{{$.deployment.payload.sandbox_image}}'],
};

/** The event's name is not signed, so the body must have that event's shape too. */
function github(
  root: z.output<typeof GitHubBody>,
  name: string,
  source: Extract<Source, { kind: 'github' }>,
): SenderEvent {
  const { action, repository, release, deployment } = root;
  const sent = { event: action ? `${name}.${action}` : name, origin: repository?.full_name, root };
  if (name !== source.event) return sent;
  // One publication fires several actions, and only this one is among them every time.
  if (sent.event === 'release.published' && release) {
    return { ...sent, defaults: fromNotes('{{$.release.tag_name}}', '{{$.release.body}}') };
  }
  const inEnvironment = deployment && deployment.environment === (source.environment ?? deployment.environment);
  return sent.event === 'deployment.created' && inEnvironment ? { ...sent, defaults: GITHUB_DEPLOYMENT } : sent;
}

const GitLabBody = z.looseObject({
  object_kind: Text,
  action: Text.optional(),
  project: z.looseObject({ path_with_namespace: Text }).optional(),
});

function gitlab(root: z.output<typeof GitLabBody>): SenderEvent {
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

const MlflowBody = z.looseObject({ entity: Text, action: Text, data: z.looseObject({ name: Text.optional() }) });

function mlflow(root: z.output<typeof MlflowBody>): SenderEvent {
  const event = `${root.entity}.${root.action}`;
  const defaults = {
    release: ['{{$.data.name}}/{{$.data.version}}'],
    digest: ['{{$.data.tags.digest}}', { hash_of: 'models:/{{$.data.name}}/{{$.data.version}}' }],
    version: ['{{$.data.version}}'],
    sandbox_image: ['{{$.data.tags.sandbox_image}}'],
  };
  return { event, origin: root.data.name, root, ...(event === 'model_version.created' && { defaults }) };
}

const HuggingFaceBody = z.looseObject({
  event: z.looseObject({ scope: Text, action: Text }),
  repo: z.looseObject({ type: Text, name: Text }),
  updatedRefs: z
    .array(z.looseObject({ ref: Text, newSha: Text.nullish() }))
    .max(100)
    .optional(),
});

function huggingFace(body: z.output<typeof HuggingFaceBody>): SenderEvent[] {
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
