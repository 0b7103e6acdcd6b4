import { demand, Problem } from '../problem.ts';
import { retryAfter } from '../protocols/http.ts';

const TIMEOUT_MS = 10_000;

/** Any answer but a 2xx. */
export class Declined extends Problem {
  constructor(
    whom: string,
    readonly status: number,
    readonly retryAfterMs: number,
  ) {
    super('unavailable', `${whom} answered ${status}`);
  }
}

/** Posts JSON and follows no redirect. A fault names the host alone, since the rest of a URL may be a secret. */
export async function postJson(
  url: string,
  headers: Record<string, string>,
  body: string,
  read = false,
): Promise<string> {
  const { host } = new URL(url);
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'lockgate', ...headers },
      body,
      redirect: 'manual',
      signal: abort.signal,
    }).catch(() => undefined);
    demand(response, `${host} ${abort.signal.aborted ? 'did not answer in time' : 'cannot be reached'}`, 'unavailable');
    if (response.ok && read) return await response.text();
    await response.body?.cancel();
    if (response.ok) return '';
    throw new Declined(host, response.status, retryAfter(response.headers) ?? 0);
  } finally {
    clearTimeout(timer);
  }
}
