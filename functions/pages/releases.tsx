import type { Listing } from '../../durable-objects/project/evaluation-store.ts';
import type { PartOf } from '../../schemas/api.ts';
import type { ReleaseStatus } from '../../schemas/release.ts';
import { Badge, When } from '../../src/report/parts/marks.tsx';
import { releasePath } from '../../src/report/paths.ts';
import type { Html } from '../../src/report/view.ts';
import { clip } from '../../src/text/words.ts';
import { withProgress } from '../routes/releases.ts';
import type { Visit } from './frame.tsx';
import { isUnderWay, RunProgress } from './progress.tsx';
import type { Reader } from './session.ts';

export async function listReleases(
  { env }: Visit,
  { project }: Reader,
  listing: Listing,
): Promise<PartOf<'listReleases', 'response'>> {
  const { releases, before } = await project.list(listing);
  return { releases: await Promise.all(releases.map((status) => withProgress(status, env))), before };
}

export function ReleaseList({ releases }: { releases: ReleaseStatus[] }): Html {
  if (releases.length === 0) {
    return (
      <p class="muted">
        There is no release yet. Submit one with <code>lockgate release</code>.
      </p>
    );
  }
  return (
    <ul class="releases">
      {releases.map((status) => (
        <li>
          <div>
            <a href={releasePath(status)}>
              <bdi>{status.release}</bdi>
            </a>
            <small>
              <When time={status.submitted_at} />
            </small>
          </div>
          <Badge grade={status.state} />
          <div>{detailsOf(status)}</div>
        </li>
      ))}
    </ul>
  );
}

function detailsOf(status: ReleaseStatus): Html {
  const { state, reasons, gates, promoted_at, in_production, replaced_at, not_after, taken_on_trust } = status;
  const running = gates.filter((gate) => isUnderWay(gate, status));
  if (running.length > 0) {
    return (
      <>
        {running.map((gate) => (
          <RunProgress gate={gate} status={status} named />
        ))}
      </>
    );
  }
  return (
    <>
      {state !== 'approved' && <p>{clip(reasons[0] ?? '', 220)}</p>}
      {promoted_at && (
        <p>
          <b>{in_production ? 'In production' : 'Promoted'}</b> {in_production ? 'since' : 'at'}{' '}
          <When time={promoted_at} />
          {replaced_at && (
            <>
              , and replaced at <When time={replaced_at} />
            </>
          )}
        </p>
      )}
      {taken_on_trust.length > 0 && <p class="muted">Taken on trust: {clip(taken_on_trust.join('; '), 220)}</p>}
      {state === 'approved' && not_after && (
        <small>
          Approved until <When time={not_after} />
        </small>
      )}
    </>
  );
}
