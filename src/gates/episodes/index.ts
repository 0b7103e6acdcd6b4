import type { Digest } from '../../../schemas/common.ts';
import { Attachment, type EpisodesSettings } from '../../../schemas/gates/episodes.ts';
import type { Push } from '../../../schemas/push.ts';
import type { Report } from '../../../schemas/report.ts';
import { untagged } from '../../evidence/digest.ts';
import { demand } from '../../problem.ts';
import type { Gate, GateContext } from '../gate.ts';
import { missingAttachments, pushedAttachments } from './attachments.ts';
import { audit } from './audit.ts';
import type { Submitted } from './deliveries.ts';
import { fileSource } from './events/parts.ts';
import { readPolicy } from './policy.ts';
import { readPopulation } from './population.ts';
import { pull } from './runner.ts';
import { type EpisodesNote, type EpisodesSummary, SCHEMA_VERSION } from './summary.ts';

const TABLE_FILE_BYTES = 24 * 2 ** 20;
const PUSHED_KINDS = ['events', 'table', ...Attachment.options];

/** AIDEFEND AID-H-012.003: an RL agent must earn its reward the intended way, in every episode of a signed population. */
export const episodesGate: Gate<EpisodesSettings, EpisodesSummary> = {
  algorithm: 2,
  evaluate,
  casesFile: 'population',
  measures: ['candidate'],
  identifiedBy: 'digest',
  comparedWith: 'release',
  caveats: ({ not_applicable: reason }) => (reason ? [{ code: 'not_applicable', reason }] : []),
  awaitsPush: ({ not_applicable, endpoints, require }) =>
    !not_applicable && (!endpoints.candidate || require.length > 0),
  // An agent's states and actions may be prompts and replies.
  resultsHoldText: true,
};

async function evaluate(settings: EpisodesSettings, context: GateContext): Promise<Report<EpisodesSummary>> {
  if (settings.not_applicable) return notApplicable(settings.not_applicable);
  const { files, checks, endpoints } = settings;
  demand(files.policy && files.population, 'the gate has no policy or no population');
  const image = allowedImage(settings, context);
  const policy = readPolicy(await context.objects.read(files.policy));
  const population = await readPopulation(files.population, context);

  const pushes = withoutRepeats(context.pushes);
  const pushed = pushes.map((push, at) => deliveryOf(push, at + 1, context));
  const events = pushes.flatMap((push) => push.files.events ?? []);
  // With two ways in, whichever came second could be used to replace the first one's episodes.
  demand(
    !endpoints.candidate || events.length === 0,
    'the suite has a runner play the episodes, but events were pushed',
  );
  const pulled = endpoints.candidate && population.rows > 0 ? await pull(population, settings, context) : undefined;
  const deliveries = pulled ? [{ events: pulled.events }, ...pushed] : pushed;

  const attachments = { ...pulled?.described, ...(await pushedAttachments(context)) };
  const gaps = [...(pulled?.gaps ?? []), ...missingAttachments(attachments, settings)];
  if (deliveries.every((delivery) => delivery.events.length === 0)) {
    gaps.unshift({ check: 'raw_events', subject: 'evidence', figures: {} });
  }
  const evidence = { events, supplied_tables: pushed.flatMap(({ table }) => table ?? []), ...attachments };
  const candidate = untagged(context.candidate.digest);
  const report = await audit(
    {
      policy,
      population,
      checks,
      deliveries,
      candidate,
      image,
      evidence,
      gaps,
      toFill: pulled && (pulled.gaps[0]?.remedy ?? 'retry'),
      tableFileBytes: TABLE_FILE_BYTES,
    },
    context,
  );
  const first: EpisodesNote[] = context.comparisons.length === 0 ? [{ code: 'no_comparison', figures: {} }] : [];
  return { ...report, notes: [...report.notes, ...first] };
}

function notApplicable(reason: string): Report<EpisodesSummary> {
  const summary = { schema_version: SCHEMA_VERSION, status: 'NOT_APPLICABLE', reason } as const;
  const notes: EpisodesNote[] = [{ code: 'not_applicable', figures: { reason } }];
  return { status: 'pass', findings: [], notes, summary, results: [], derived: [] };
}

function allowedImage({ sandbox_images = [] }: EpisodesSettings, { candidate }: GateContext): string {
  const image = candidate.sandbox_image;
  demand(image, 'the release names no sandbox image');
  demand(sandbox_images.includes(image), `the suite does not allow the sandbox image ${image}`);
  return image;
}

/** A push that is sent again, as by a job that is rerun, brings no more episodes. */
function withoutRepeats(pushes: Push[]): Push[] {
  const seen = new Set<string>();
  const unseen = (files: Digest[] = []): Digest[] => {
    if (seen.has(files.join())) return [];
    seen.add(files.join());
    return files;
  };
  return pushes.map(({ files, ...push }) => {
    return { ...push, files: { ...files, events: unseen(files.events), table: unseen(files.table) } };
  });
}

function deliveryOf({ digest, sandbox_image, files }: Push, number: number, context: GateContext): Submitted {
  const { candidate, objects } = context;
  const what = `push ${number}`;
  demand(digest === candidate.digest, `${what} is for the candidate ${digest}, not ${candidate.digest}`);
  demand(
    sandbox_image === candidate.sandbox_image,
    `${what} ran in the sandbox image ${sandbox_image}, not ${candidate.sandbox_image}`,
  );
  const unknown = Object.keys(files).find((kind) => !PUSHED_KINDS.includes(kind));
  demand(!unknown, `${what} has files of the unknown kind ${unknown}`);
  const [table, second] = files.table ?? [];
  demand(!second, `${what} has more than one table`);
  const events = (files.events ?? []).map((file) =>
    fileSource(objects, file, `the events ${file.slice(0, 12)} of ${what}`),
  );
  return { events, table };
}
