import type { Digest } from '../../../schemas/common.ts';
import { type EventsFile, fileSource } from '../../gates/episodes/events/parts.ts';
import { demand } from '../../problem.ts';
import type { Uploads } from '../uploads.ts';

interface EventFiles {
  digests: Digest[];
  /** Named by their paths, so that a refusal says which file is at fault. */
  sources: EventsFile[];
}

export async function addEventFiles(uploads: Uploads, paths: string[] = []): Promise<EventFiles> {
  const files: EventFiles = { digests: [], sources: [] };
  for (const path of paths) {
    const digest = await uploads.addFile(path);
    demand(!files.digests.includes(digest), `the events in ${path} are given twice`);
    files.digests.push(digest);
    files.sources.push(fileSource(uploads.objects(), digest, path));
  }
  return files;
}
