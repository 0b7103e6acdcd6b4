import * as z from 'zod';
import { BaselineHistory, BaselineQuery, CaptureRequest } from './baseline.ts';
import { Candidate } from './candidate.ts';
import { Count, Digest, Name, ReleaseId } from './common.ts';
import { Envelope } from './envelope.ts';
import { Notification } from './notifications.ts';
import { Production } from './production.ts';
import { DecisionSummary, GateAnswer, ReleaseStatus } from './release.ts';
import { WordedReport } from './report.ts';
import type { Scope } from './trust.ts';
import { Check, CheckIn, PrunePage, PruneRequest } from './upkeep.ts';
import { Delivery, FlaggerHook } from './webhooks.ts';

export const UPLOAD_PART_BYTES = 32 * 2 ** 20;
export const MAX_UPLOAD_PARTS = 128;
export const MAX_WEBHOOK_BYTES = 2 ** 20;

export interface Route {
  summary: string;
  method: 'GET' | 'PUT' | 'POST';
  path: string;
  /** A token needs one of these scopes. `handler` routes check their own credential, such as a signature. */
  access: readonly Scope[] | 'public' | 'handler';
  query?: z.ZodObject;
  body?: z.ZodType | 'bytes';
  /** The limit on a JSON body; 1 MiB unless given. */
  maxBytes?: number;
  response: z.ZodType | 'bytes';
}

export const PATH_PARAMETERS = {
  project: Name,
  source: Name,
  id: ReleaseId,
  digest: Digest,
  part: z.string().regex(/^\d{1,3}$/),
};

const PROJECT = '/v1/projects/{project}';
const RELEASE = `${PROJECT}/releases/{id}` as const;
const OBJECT = `${PROJECT}/objects/{digest}` as const;
const UPLOADERS = ['publish', 'push'] as const;

const Whole = z.coerce.number<number>().int().nonnegative();
const Flag = z.enum(['true', 'false']);
const Published = z.object({ revision: Count, object: Digest });
const Stored = z.object({ object: Digest });

/** Every route of the API. The Worker, the client and the OpenAPI document are all made from this table. */
export const ROUTES = {
  health: {
    summary: 'Whether the Worker is up and configured',
    method: 'GET',
    path: '/v1/health',
    access: 'public',
    response: z.object({ ok: z.literal(true) }),
  },
  openApi: {
    summary: 'This API, in OpenAPI 3.1',
    method: 'GET',
    path: '/v1/openapi.json',
    access: 'public',
    response: z.record(z.string(), z.unknown()),
  },
  listProjects: {
    summary: 'The projects that the token can read or verify',
    method: 'GET',
    path: '/v1/projects',
    access: 'handler',
    query: z.strictObject({ waiting: Flag.optional().describe('Only those that wait for the verifier.') }),
    response: z.object({ projects: z.array(Name) }),
  },
  putTrust: {
    summary: "Create a project or replace its trust file; the root key's signature is the credential",
    method: 'PUT',
    path: `${PROJECT}/trust`,
    access: 'handler',
    body: Envelope,
    response: Published,
  },
  getTrust: {
    summary: 'The current trust file',
    method: 'GET',
    path: `${PROJECT}/trust`,
    access: ['read', 'publish', 'verify'],
    response: Envelope,
  },
  putSuite: {
    summary: 'Publish a signed suite',
    method: 'PUT',
    path: `${PROJECT}/suite`,
    access: ['publish'],
    body: Envelope,
    response: Published,
  },
  getSuite: {
    summary: 'The current suite',
    method: 'GET',
    path: `${PROJECT}/suite`,
    access: ['read', 'publish'],
    response: Envelope,
  },
  listSuites: {
    summary: 'The last 50 suites, newest first',
    method: 'GET',
    path: `${PROJECT}/suites`,
    access: ['read', 'publish'],
    response: z.object({ suites: z.array(z.object({ object: Digest, envelope: Envelope })) }),
  },
  getLog: {
    summary: 'Lines of the log, and a signed head that ends with them',
    method: 'GET',
    path: `${PROJECT}/log`,
    access: ['read', 'verify'],
    query: z.strictObject({ after: Whole.default(0) }),
    response: z.object({ lines: z.array(z.string()), head: Envelope, more: z.boolean() }),
  },

  getUpload: {
    summary: 'Whether an object is stored, and which of its parts have arrived',
    method: 'GET',
    path: `${OBJECT}/upload`,
    access: UPLOADERS,
    response: z.object({ stored: z.boolean(), parts: z.array(Count) }),
  },
  putObject: {
    summary: 'Upload an object of up to 32 MiB',
    method: 'PUT',
    path: OBJECT,
    access: UPLOADERS,
    body: 'bytes',
    response: Stored,
  },
  putPart: {
    summary: 'Upload one part of a larger object, numbered from 0',
    method: 'PUT',
    path: `${OBJECT}/parts/{part}`,
    access: UPLOADERS,
    body: 'bytes',
    response: z.object({ part: Count }),
  },
  joinParts: {
    summary: 'Join the parts, check the digest and store the object',
    method: 'POST',
    path: `${OBJECT}/upload`,
    access: UPLOADERS,
    body: z.strictObject({ parts: z.int().min(1).max(MAX_UPLOAD_PARTS) }),
    response: Stored,
  },
  getObject: {
    summary: 'Download an object, or a range of it',
    method: 'GET',
    path: OBJECT,
    access: ['corpus', 'verify'],
    query: z.strictObject({ offset: Whole.optional(), length: Whole.optional() }),
    response: 'bytes',
  },

  listReleases: {
    summary: 'Releases, newest first',
    method: 'GET',
    path: `${PROJECT}/releases`,
    access: ['read'],
    query: z.strictObject({
      before: Whole.optional(),
      limit: Whole.min(1).max(200).default(50),
      promoted: Flag.optional(),
    }),
    response: z.object({ releases: z.array(ReleaseStatus), before: Count.optional() }),
  },
  gate: {
    summary: 'May this release be promoted? 200 only when it is approved now; 409 otherwise',
    method: 'GET',
    path: `${RELEASE}/gate`,
    access: ['gate'],
    query: z.strictObject({ digest: z.string().max(200).optional() }),
    response: GateAnswer,
  },
  getReport: {
    summary: "One gate's report",
    method: 'GET',
    path: `${RELEASE}/report`,
    access: ['read'],
    query: z.strictObject({ gate: Name }),
    response: WordedReport,
  },
  getResults: {
    summary: "One gate's per-case results, a page at a time",
    method: 'GET',
    path: `${RELEASE}/results`,
    access: ['read'],
    query: z.strictObject({
      gate: Name,
      cursor: z
        .string()
        .regex(/^\d+\.\d+$/)
        .default('0.0'),
      limit: Whole.min(1).max(20_000).default(100),
      failed: Flag.optional(),
    }),
    response: z.object({ results: z.array(z.unknown()), cursor: z.string().optional() }),
  },
  cancel: {
    summary: 'Stop the runs of a release; the answers so far stand',
    method: 'POST',
    path: `${RELEASE}/cancel`,
    access: ['release'],
    response: ReleaseStatus,
  },
  retry: {
    summary: 'Evaluate a release under the current suite, asking only for what has no answer',
    method: 'POST',
    path: `${RELEASE}/retry`,
    access: ['release'],
    response: ReleaseStatus,
  },
  promote: {
    summary: 'Record that an approved release has shipped',
    method: 'POST',
    path: `${RELEASE}/promotion`,
    access: ['promote'],
    body: z.strictObject({ digest: Candidate.shape.digest }),
    response: ReleaseStatus,
  },
  submit: {
    summary: 'Submit a release; the same candidate again changes nothing',
    method: 'PUT',
    path: RELEASE,
    access: ['release'],
    body: Candidate,
    response: ReleaseStatus,
  },
  getRelease: {
    summary: "A release's state, progress and digests",
    method: 'GET',
    path: RELEASE,
    // Not `gate`: a `#` in a release ID cuts `/gate` off the URL, and this route's 200 would pass for a yes.
    access: ['read', 'release', 'promote'],
    query: z.strictObject({
      wait: Whole.max(10_000).default(0).describe('Milliseconds to wait for a pending release to move on.'),
      seen: ReleaseStatus.shape.stage
        .optional()
        .describe('The stage last seen. A release past it is reported at once.'),
    }),
    response: ReleaseStatus,
  },

  listBaselines: {
    summary: "A golden gate's baselines, newest first, and when production is next sampled",
    method: 'GET',
    path: `${PROJECT}/baselines`,
    access: ['read', 'publish'],
    query: BaselineQuery.extend({ limit: Whole.min(1).max(500).default(20) }),
    response: BaselineHistory,
  },
  captureBaseline: {
    summary: 'Sample production for a new baseline; the same request again changes nothing while it runs',
    method: 'POST',
    path: `${PROJECT}/baselines`,
    access: ['publish'],
    body: CaptureRequest,
    response: ReleaseStatus,
  },

  getDecision: {
    summary: "A release's latest decision: attempts, exceptions and receipts",
    method: 'GET',
    path: `${PROJECT}/decisions/{id}`,
    access: ['read'],
    response: DecisionSummary,
  },
  postDecision: {
    summary: 'Hand in a signed decision',
    method: 'POST',
    path: `${PROJECT}/decisions`,
    access: ['verify'],
    body: Envelope,
    maxBytes: 8 * 2 ** 20,
    response: Stored,
  },
  postException: {
    summary: 'Hand in a signed exception',
    method: 'POST',
    path: `${PROJECT}/exceptions`,
    access: ['release'],
    body: Envelope,
    response: Stored,
  },
  postPush: {
    summary: 'Hand in evidence that the sandbox has signed',
    method: 'POST',
    path: `${PROJECT}/pushes`,
    access: ['push'],
    body: Envelope,
    response: Stored,
  },

  receiveWebhook: {
    summary: "Take an event from one of the suite's sources; its signature is the credential",
    method: 'POST',
    path: `${PROJECT}/webhooks/{source}`,
    access: 'handler',
    body: 'bytes',
    response: z.object({ deliveries: z.array(Delivery) }),
  },
  listWebhooks: {
    summary: 'Recent deliveries and notifications, newest first, and what came of them',
    method: 'GET',
    path: `${PROJECT}/webhooks`,
    access: ['read'],
    query: z.strictObject({ limit: Whole.min(1).max(1000).default(20) }),
    response: z.object({ deliveries: z.array(Delivery), notifications: z.array(Notification) }),
  },
  flaggerGate: {
    summary: 'The gate, for Flagger; metadata.token needs the gate scope',
    method: 'POST',
    path: `${PROJECT}/flagger/gate`,
    access: 'handler',
    body: FlaggerHook,
    response: GateAnswer,
  },
  flaggerPromotion: {
    summary: 'Record that a Flagger canary has shipped; metadata.token needs the promote scope',
    method: 'POST',
    path: `${PROJECT}/flagger/promotion`,
    access: 'handler',
    body: FlaggerHook,
    response: ReleaseStatus,
  },
  getProduction: {
    summary: 'What was last promoted, and what the verifier last saw in production',
    method: 'GET',
    path: `${PROJECT}/production`,
    access: ['read', 'promote'],
    response: Production,
  },
  postSighting: {
    summary: 'Hand in a signed sighting of production',
    method: 'POST',
    path: `${PROJECT}/production`,
    access: ['verify'],
    body: Envelope,
    response: Stored,
  },
  prune: {
    summary: "List, or remove, the bulk evidence that is past the suite's retention, a page at a time",
    method: 'POST',
    path: `${PROJECT}/prune`,
    access: ['publish'],
    body: PruneRequest,
    response: PrunePage,
  },
  checkIn: {
    summary: 'Say how the verifier is set up',
    method: 'PUT',
    path: `${PROJECT}/verifier`,
    access: ['verify'],
    body: CheckIn,
    response: z.object({ ok: z.literal(true) }),
  },
  checkUp: {
    summary: "Check the deployment's bindings, keys, secrets, cron trigger and verifier for this project",
    method: 'GET',
    path: `${PROJECT}/checkup`,
    access: ['read'],
    response: z.object({ checks: z.array(Check) }),
  },
} as const satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;

type ParametersIn<Path> = Path extends `${string}{${infer Key}}${infer Rest}` ? Key | ParametersIn<Rest> : never;
export type ParamsOf<N extends RouteName> = Record<ParametersIn<(typeof ROUTES)[N]['path']>, string>;

/** The type of a route's query, body or response, as written (`input`) or as parsed (`output`). */
export type PartOf<
  N extends RouteName,
  Part extends 'query' | 'body' | 'response',
  Side extends 'input' | 'output' = 'output',
> =
  (typeof ROUTES)[N] extends Record<Part, infer Schema>
    ? Schema extends z.ZodType
      ? Side extends 'input'
        ? z.input<Schema>
        : z.output<Schema>
      : Part extends 'response'
        ? Response
        : Uint8Array
    : undefined;
