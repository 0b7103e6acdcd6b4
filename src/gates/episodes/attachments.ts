import type { Digest } from '../../../schemas/common.ts';
import { Attachment, type EpisodesSettings } from '../../../schemas/gates/episodes.ts';
import type { GateContext } from '../gate.ts';
import type { Gap } from './summary.ts';

const FILES_A_STEP = 20;

type Attachments = Partial<Record<Attachment, Digest[]>>;

/** The pushed files that are kept beside the episodes. Each must be in the store, and an empty one does not count. */
export async function pushedAttachments({ pushes, objects, step }: GateContext): Promise<Attachments> {
  const found: Attachments = {};
  for (const kind of Attachment.options) {
    const named = [...new Set(pushes.flatMap(({ files }) => files[kind] ?? []))];
    for (let first = 0; first < named.length; first += FILES_A_STEP) {
      const filled = await step(`attachments/${kind}/${first}`, async () => {
        const digests: Digest[] = [];
        for (const digest of named.slice(first, first + FILES_A_STEP)) {
          if ((await objects.size(digest)) > 0) digests.push(digest);
        }
        return digests;
      });
      if (filled.length > 0) found[kind] = [...(found[kind] ?? []), ...filled];
    }
  }
  return found;
}

export function missingAttachments(found: Attachments, { require }: EpisodesSettings): Gap[] {
  return [...new Set<Attachment>(['dependency_lock', 'environment_snapshot', ...require])]
    .filter((kind) => !found[kind])
    .map((kind) => ({ check: kind, subject: 'evidence', remedy: 'push', figures: {} }));
}
