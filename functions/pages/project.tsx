import { bucketOf } from '../../durable-objects/env.ts';
import { ROUTES } from '../../schemas/api.ts';
import { validate } from '../../src/problem.ts';
import { projectPath } from '../../src/report/paths.ts';
import { show, type Visit } from './frame.tsx';
import { stageOf } from './progress.tsx';
import { listReleases, ReleaseList } from './releases.tsx';
import { readerOf } from './session.ts';
import { Trends } from './trends.tsx';

const RELEASES = 20;

export async function projectPage(visit: Visit): Promise<Response> {
  const reader = await readerOf(visit);
  const { name } = reader;
  const query = validate(ROUTES.listReleases.query, { before: visit.req.query('before') }, 'the address');
  const { releases, before } = await listReleases(visit, reader, { before: query.before, limit: RELEASES });
  const main = (
    <>
      <h1>{name}</h1>
      {await Trends({ releases, objects: bucketOf(visit.env, name) })}
      <section class="card">
        <h2>Releases</h2>
        <ReleaseList releases={releases} />
        {(before ?? query.before) !== undefined && (
          <p class="pager">
            <span />
            {query.before !== undefined && (
              <a class="button" href={projectPath(name)}>
                Newest
              </a>
            )}
            {before !== undefined && (
              <a class="button" href={`?before=${before}`}>
                Older
              </a>
            )}
          </p>
        )}
      </section>
    </>
  );
  return show(visit, { title: name, breadcrumbs: [[name, projectPath(name)]], main, stage: stageOf(releases) });
}
