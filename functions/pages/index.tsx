import { Hono } from 'hono';
import { csrf } from 'hono/csrf';
import { HTTPException } from 'hono/http-exception';
import { HTTP_STATUS, Problem } from '../../src/problem.ts';
import { SIGN_IN, SIGN_OUT } from '../../src/report/paths.ts';
import { capitalised, spaced } from '../../src/text/words.ts';
import { type Api, problemOf } from '../http.ts';
import { show, type Visit } from './frame.tsx';
import { gatePage } from './gate.tsx';
import { projectPage } from './project.tsx';
import { projectsPage } from './projects.tsx';
import { releasePage } from './release.tsx';
import { resultsPage } from './results.tsx';
import { signedInAs } from './session.ts';
import { postSignIn, postSignOut, signInPage } from './sign-in.tsx';

/** The web view. It only reads: whatever changes a release takes a token or a signature at the API. */
export const pages = new Hono<Api>()
  .get('/', projectsPage)
  .get('/projects/:project', projectPage)
  .get('/projects/:project/releases/:id{.+}/report', gatePage)
  .get('/projects/:project/releases/:id{.+}/results', resultsPage)
  .get('/projects/:project/releases/:id{.+}', releasePage)
  .get(SIGN_IN, (visit) => signInPage(visit, '/'))
  .post(SIGN_IN, csrf(), postSignIn)
  .post(SIGN_OUT, csrf(), postSignOut)
  .onError(errorPage);

async function errorPage(error: Error, visit: Visit): Promise<Response> {
  const { problem, message } =
    error instanceof HTTPException
      ? new Problem('forbidden', 'the form came from another site')
      : problemOf(error, visit.get('requestId'));
  if (problem === 'unauthenticated') {
    const { pathname, search } = new URL(visit.req.url);
    const refusal = await signedInAs(visit).then(
      () => `${capitalised(message)}.`,
      () => undefined,
    );
    return signInPage(visit, pathname + search, refusal);
  }
  const title = capitalised(spaced(problem));
  const main = (
    <section class="card narrow">
      <h1>{title}</h1>
      <p>{capitalised(message)}.</p>
    </section>
  );
  return show(visit, { title, breadcrumbs: [], main, status: HTTP_STATUS[problem] });
}
