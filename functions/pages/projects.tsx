import { registryOf } from '../../durable-objects/env.ts';
import type { ReleaseStatus } from '../../schemas/release.ts';
import { isPermanent } from '../../src/problem.ts';
import { projectPath } from '../../src/report/paths.ts';
import type { Html } from '../../src/report/view.ts';
import { capitalised } from '../../src/text/words.ts';
import { show, type Visit } from './frame.tsx';
import { stageOf } from './progress.tsx';
import { listReleases, ReleaseList } from './releases.tsx';
import { readerOf, signedInAs } from './session.ts';

const RELEASES = 3;

interface ProjectOverview {
  name: string;
  releases: ReleaseStatus[];
  refusal?: string;
}

export async function projectsPage(visit: Visit): Promise<Response> {
  const names = await registryOf(visit.env).visibleTo(await signedInAs(visit), false);
  const projects = await Promise.all(names.map((name) => overviewOf(visit, name)));
  const main = (
    <>
      <h1>Projects</h1>
      {projects.map(cardOf)}
    </>
  );
  const stage = stageOf(projects.flatMap(({ releases }) => releases));
  return show(visit, { title: 'Projects', breadcrumbs: [], main, stage });
}

/** One project that refuses the token does not hide the others. */
async function overviewOf(visit: Visit, name: string): Promise<ProjectOverview> {
  try {
    return { name, ...(await listReleases(visit, await readerOf(visit, name), { limit: RELEASES })) };
  } catch (error) {
    if (!isPermanent(error)) throw error;
    return { name, releases: [], refusal: error.message };
  }
}

function cardOf({ name, releases, refusal }: ProjectOverview): Html {
  return (
    <section class="card">
      <header>
        <h2>
          <a href={projectPath(name)}>{name}</a>
        </h2>
        <span class="muted">Latest releases</span>
      </header>
      {refusal ? <p class="alert blank">{capitalised(refusal)}.</p> : <ReleaseList releases={releases} />}
    </section>
  );
}
