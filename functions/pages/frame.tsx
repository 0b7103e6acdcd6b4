import type { Context } from 'hono';
import type { Child } from 'hono/jsx';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { contentPolicy, render } from '../../src/report/document.tsx';
import { SIGN_OUT } from '../../src/report/paths.ts';
import type { Api } from '../http.ts';

export type Visit = Context<Api>;

export interface WebPage {
  title: string;
  /** The pages above this one, after the list of projects. Absent when nobody is signed in. */
  breadcrumbs?: [name: string, path: string][];
  main: Child;
  /** For a page that shows work under way: a text that changes when more than its progress has. */
  stage?: string;
  status?: ContentfulStatusCode;
}

/** Swaps in fresh progress, which keeps focus and open <details>, and loads the page again when a stage ends. */
const SCRIPT = `
const stageOf = (page) => page.querySelector('[data-stage]')?.dataset.stage;
while (stageOf(document)) {
  await new Promise((wake) => setTimeout(wake, 1500));
  if (document.hidden) continue;
  const text = await fetch(location.href).then((reply) => reply.status < 500 && reply.text()).catch(() => false);
  if (!text) continue;
  const fresh = new DOMParser().parseFromString(text, 'text/html');
  if (stageOf(fresh) !== stageOf(document)) {
    location.reload();
    break;
  }
  for (const old of document.querySelectorAll('.progress')) old.replaceWith(fresh.getElementById(old.id) ?? '');
}`;

const POLICY = `${contentPolicy(SCRIPT)}; connect-src 'self'; form-action 'self'`;

export async function show(
  visit: Visit,
  { title, breadcrumbs, main, stage, status = 200 }: WebPage,
): Promise<Response> {
  const bar = breadcrumbs && (
    <>
      <nav aria-label="Breadcrumbs">
        <a href="/">Projects</a>
        {breadcrumbs.map(([name, path]) => (
          <>
            <span aria-hidden="true">/</span>
            <a href={path}>
              <bdi>{name}</bdi>
            </a>
          </>
        ))}
      </nav>
      <form method="post" action={SIGN_OUT}>
        <button type="submit">Sign out</button>
      </form>
    </>
  );
  const marked = (
    <>
      {main}
      {stage && <div data-stage={stage} />}
    </>
  );
  return visit.html(await render({ title, bar, main: marked, script: SCRIPT }, POLICY), status, {
    'content-security-policy': `${POLICY}; frame-ancestors 'none'`,
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'same-origin',
  });
}
