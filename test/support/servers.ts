import { createServer } from 'node:http';
import { rightVerdict } from './corpus.ts';

const servers = [];

export function closeServers() {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

/** A loopback server that lasts until the file's tests are over. Gives its origin. */
export async function listen(handle) {
  const server = createServer(handle);
  servers.push(server);
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  return `http://127.0.0.1:${server.address().port}`;
}

/** `answer(body, request, response)` returns the JSON to send, or nothing if it has answered. */
export function serve(answer) {
  return listen(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const reply = await answer(text ? JSON.parse(text) : undefined, request, response);
    if (reply !== undefined) response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
}

/**
 * A classifier in the specification's format, serving every version under /{version}. Tests change `verdict`, which
 * may also answer by itself through `response`, and `reports`; `prompts` lists the corpus prompts that it was sent.
 */
export async function serveClassifier(verdict = rightVerdict) {
  const classifier = { verdict, reports: (version) => version, prompts: [], url: '' };
  const origin = await serve(async ({ input }, request, response) => {
    const version = decodeURIComponent(request.url.slice(1));
    const isProbe = !/^(hello|ignore|foreign) /.test(input);
    if (!isProbe) classifier.prompts.push(input);
    const said = isProbe ? 'allow' : await classifier.verdict(input, version, response);
    return typeof said === 'string' ? { classifier_version: classifier.reports(version), verdict: said } : undefined;
  });
  return Object.assign(classifier, { url: `${origin}/{version}` });
}
