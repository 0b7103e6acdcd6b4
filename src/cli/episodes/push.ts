import { type Digest, Name, TaggedDigest } from '../../../schemas/common.ts';
import type { Push } from '../../../schemas/push.ts';
import type { Client } from '../../client/client.ts';
import { untagged } from '../../evidence/digest.ts';
import { PUSH } from '../../evidence/formats.ts';
import type { SigningKey } from '../../evidence/keys.ts';
import type { Objects } from '../../evidence/objects.ts';
import { sign } from '../../evidence/signed.ts';
import { candidateOf, checkDomains } from '../../gates/episodes/checks/integrity.ts';
import { receiveOne, type Submitted } from '../../gates/episodes/deliveries.ts';
import { rowsHolding } from '../../gates/episodes/table/rows.ts';
import { arrayOf } from '../../gates/episodes/table/table.ts';
import { nameEpisodes } from '../../gates/episodes/wording.ts';
import { demand, validate } from '../../problem.ts';
import { describeGap } from '../../report/episodes/sentences.ts';
import { counted } from '../../text/words.ts';
import { timeOf } from '../../time.ts';
import { memoryWorkspace } from '../../workflow/workspace.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { answer, warn } from '../terminal.ts';
import { Uploads } from '../uploads.ts';
import { addEventFiles } from './event-files.ts';

interface PushFlags extends ProjectFlags {
  gate: string;
  sandboxImage: string;
  digest?: string;
  events?: string[];
  episodes?: string;
  dependencyLock?: string[];
  environmentSnapshot?: string[];
  videos?: string[];
  stateTraces?: string[];
}

export async function pushCommand(flags: PushFlags): Promise<void> {
  const gate = validate(Name, flags.gate, '--gate');
  const image = validate(TaggedDigest, flags.sandboxImage, '--sandbox-image');
  const named = validate(TaggedDigest.optional(), flags.digest, '--digest');
  demand(flags.events || !flags.episodes, 'a table is pushed together with its --events');
  const home = await Home.open(flags);
  const [key, client] = [await home.key('sandbox'), await home.client()];

  const uploads = new Uploads();
  const events = await addEventFiles(uploads, flags.events);
  const table = flags.episodes === undefined ? undefined : await uploads.addFile(flags.episodes);
  const files = {
    ...(flags.events && { events: events.digests }),
    ...(table && { table: [table] }),
    ...(await addAttachments(uploads, flags)),
  };
  demand(Object.keys(files).length > 0, 'there is nothing to push; give --events');
  const { digest, episodes } = flags.events
    ? await inspect({ events: events.sources, table }, image, named, uploads.objects())
    : { digest: named, episodes: 0 };
  demand(digest, 'no events name the candidate, so give its --digest');

  const object = await sendPush(client, key, { digest, gate, sandbox_image: image, files }, uploads);
  const what = `${counted(Object.values(files).flat().length, 'file')} with ${counted(episodes, 'episode')}`;
  const next = 'A release that has been decided without them needs lockgate retry.';
  answer(flags, { object, digest, gate, episodes, files }, `Pushed ${what} of ${digest} to the gate ${gate}.\n${next}`);
}

/** The signed statement goes last, so an interrupted push leaves nothing that counts. */
export async function sendPush(
  client: Client,
  key: SigningKey,
  push: Omit<Push, 'project' | 'issued_at'>,
  uploads: Uploads,
): Promise<Digest> {
  await uploads.sendTo(client);
  const { envelope } = sign(PUSH, { ...push, project: client.project, issued_at: timeOf(Date.now()) }, key);
  return (await client.call('postPush', { body: envelope })).object;
}

async function addAttachments(uploads: Uploads, flags: PushFlags): Promise<Push['files']> {
  const { dependencyLock, environmentSnapshot, videos, stateTraces } = flags;
  const given = {
    dependency_lock: dependencyLock,
    environment_snapshot: environmentSnapshot,
    videos,
    state_traces: stateTraces,
  };
  const files: Push['files'] = {};
  for (const [kind, paths = []] of Object.entries(given)) {
    for (const path of paths) {
      const digest = await uploads.addFile(path);
      demand((await uploads.objects().size(digest)) > 0, `${path} is empty, so it would not count as evidence`);
      files[kind] ??= [];
      files[kind].push(digest);
    }
  }
  return files;
}

/** A push cannot be withdrawn, so what would make it invalid is refused before anything is sent. */
async function inspect(
  delivery: Submitted,
  image: string,
  expected: string | undefined,
  objects: Objects,
): Promise<{ digest?: string; episodes: number }> {
  const context = { ...memoryWorkspace(), objects };
  const { scratch } = context;
  const { table, gaps } = await receiveOne(delivery, { key: 'events', firstPart: 0, image }, context);
  demand(table.rows > 0, 'the events hold no episode');
  demand(gaps.length === 0, gaps.map(describeGap).join('; '));
  const candidate = candidateOf(table, true, expected && untagged(expected));
  const broken = rowsHolding(arrayOf(scratch, table, 'telemetry_complete'), 0);
  checkDomains(scratch, table);
  if (broken.length > 0) {
    const which = nameEpisodes(scratch, table, broken);
    warn(`${counted(broken.length, 'episode')} had incomplete telemetry, and must be pushed again: ${which}`);
  }
  return { digest: candidate ? `sha256:${candidate.toLowerCase()}` : expected, episodes: table.rows };
}
