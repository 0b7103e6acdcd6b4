import type { ReleaseStatus } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { exitWith } from '../exit.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';
import { describeAnswer, describeGates, describeReleases } from './describe.ts';

export async function statusCommand(id: string | undefined, flags: ProjectFlags & { limit: number }): Promise<void> {
  const client = await connect(flags);
  if (id === undefined) {
    const releases: ReleaseStatus[] = [];
    for await (const release of releasesOf(client)) if (releases.push(release) === flags.limit) break;
    return answer(flags, { releases }, releases.length > 0 ? describeReleases(releases) : 'There are no releases yet.');
  }
  const status = await client.call('getRelease', { id });
  answer(flags, status, `${describeAnswer(status)}\n\n${describeGates(status)}`);
  exitWith(status.state);
}

export async function rollbackCommand(flags: ProjectFlags): Promise<void> {
  const releases: ReleaseStatus[] = [];
  for await (const release of releasesOf(await connect(flags), 'true')) {
    if (release.rollback_until) releases.push(release);
  }
  const rows = releases.map(
    ({ release, candidate, promoted_at = '', replaced_at = 'in production', rollback_until = '' }) => {
      return [release, candidate.version, promoted_at, replaced_at, rollback_until, candidate.digest];
    },
  );
  const table = formatTable({ columns: ['release', 'version', 'promoted', 'replaced', 'until', 'digest'], rows });
  answer(
    flags,
    { releases },
    rows.length > 0 ? table : 'No promoted release is in production or inside its rollback window.',
  );
}

/** Newest first. */
export async function* releasesOf(client: Client, promoted?: 'true'): AsyncIterable<ReleaseStatus> {
  let before: number | undefined;
  do {
    const page = await client.call('listReleases', { query: { before, promoted, limit: 200 } });
    yield* page.releases;
    before = page.before;
  } while (before !== undefined);
}
