import { type ParamsOf, type PartOf, ROUTES, type Route, type RouteName } from '../../schemas/api.ts';
import { GateAnswer } from '../../schemas/release.ts';
import { demand, HTTP_STATUS, messageOf, Problem, type ProblemCode } from '../problem.ts';
import { backoff, sleep } from '../time.ts';

export interface ClientOptions {
  /** The API Worker's origin. */
  url: string;
  project: string;
  token?: string;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Every route is safe to repeat, so a lost connection or a 5xx is tried again. Four tries by default. */
  tries?: number;
}

/** A route's path parameters, query and body. The project is the client's. */
export type Input<N extends RouteName> = Omit<ParamsOf<N>, 'project'> & {
  query?: PartOf<N, 'query', 'input'>;
  headers?: Record<string, string>;
} & (PartOf<N, 'body', 'input'> extends undefined ? { body?: never } : { body: PartOf<N, 'body', 'input'> });

const TIMEOUT_MS = 10 * 60_000;

/** Lockgate's API, typed from its table of routes. A refusal is thrown as a `Problem`. */
export class Client {
  readonly url: string;
  readonly project: string;

  constructor(private readonly options: ClientOptions) {
    this.url = options.url;
    this.project = options.project;
  }

  /** A copy with other options, such as another project or token. */
  with(changes: Partial<ClientOptions>): Client {
    return new Client({ ...this.options, ...changes });
  }

  async call<N extends RouteName>(name: N, input: Input<N>): Promise<PartOf<N, 'response'>> {
    const { response: schema }: Route = ROUTES[name];
    const response = await this.#send(name, input);
    if (response.status !== 200) throw await problemOf(response);
    return (schema === 'bytes' ? response : this.#parse(schema, await jsonOf(response))) as PartOf<N, 'response'>;
  }

  /** The gate's answer, yes or no. It is `approved` only if the status was 200 and the release is the one asked about. */
  async gate(id: string, digest?: string): Promise<GateAnswer> {
    const response = await this.#send('gate', { id, query: { digest } });
    if (response.status !== 200 && response.status !== 409) throw await problemOf(response);
    const answer = this.#parse(GateAnswer, await jsonOf(response)) as GateAnswer;
    const yes = response.status === 200 && answer.release === id && answer.digest === (digest ?? answer.digest);
    if (answer.state === 'approved' && !yes) throw new Problem('unavailable', `${this.url} contradicts itself`);
    return answer;
  }

  #parse(schema: Exclude<Route['response'], 'bytes'>, value: unknown): unknown {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    throw new Problem('unavailable', `${this.url} did not answer as this version of Lockgate does`);
  }

  async #send(
    name: RouteName,
    input: { query?: object; headers?: Record<string, string>; body?: unknown; [parameter: string]: unknown },
  ): Promise<Response> {
    const { url, token, tries = 4, fetch: send = fetch } = this.options;
    const { method, path, body: kind, response: expected }: Route = ROUTES[name];
    const filled = path.replace(/\{(\w+)\}/g, (_, key) => {
      const value = key === 'project' ? this.project : input[key];
      demand(value !== undefined, `${name} needs its ${key}`);
      return encodeURIComponent(String(value));
    });
    const given = Object.entries(input.query ?? {}).filter(([, value]) => value !== undefined);
    const search = given.length > 0 ? `?${new URLSearchParams(given)}` : '';
    const headers: Record<string, string> = { ...input.headers, ...(token && { authorization: `Bearer ${token}` }) };
    if (kind) headers['content-type'] = kind === 'bytes' ? 'application/octet-stream' : 'application/json';
    const body = kind === 'bytes' ? (input.body as Uint8Array) : JSON.stringify(input.body);

    for (let tried = 1; ; tried++) {
      const abort = new AbortController();
      const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
      try {
        // A followed redirect could end at a sign-in page's 200.
        const init = { method, headers, body, redirect: 'manual', signal: abort.signal } as const;
        const response = await send(url.replace(/\/+$/, '') + filled + search, init);
        // JSON is read here, so that an answer that breaks off counts as a lost connection.
        if (response.status < 500 || tried >= tries)
          return expected === 'bytes' || !response.body ? response : new Response(await response.text(), response);
        await response.body?.cancel();
      } catch (error) {
        const cause = messageOf((error as Error).cause ?? error);
        if (tried >= tries) throw new Problem('unavailable', `cannot reach ${url}: ${cause}`);
      } finally {
        clearTimeout(timer);
      }
      await sleep(backoff(tried, 100, 5000));
    }
  }
}

function jsonOf(response: Response): Promise<unknown> {
  return response.json().catch(() => undefined);
}

async function problemOf(response: Response): Promise<Problem> {
  const { type, detail } = ((await jsonOf(response)) ?? {}) as { type?: unknown; detail?: unknown };
  const code = String(type).replace('urn:lockgate:problem:', '');
  if (Object.hasOwn(HTTP_STATUS, code)) return new Problem(code as ProblemCode, String(detail));
  return new Problem('unavailable', `the server answered ${response.status}, and not as Lockgate does`);
}
