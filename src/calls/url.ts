import type { Candidate } from '../../schemas/candidate.ts';
import { untagged } from '../evidence/digest.ts';
import { demand, Problem } from '../problem.ts';

const PATTERN = /^(https?:\/\/)([^/]*)(.*)$/s;

const CREDENTIAL = /key|token|secret|passw|^sig|auth/i;

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])\.?$/.test(hostname);
}

/**
 * A suite's URL pattern, filled from the candidate. Whoever submits a release chooses the version, so it can only
 * ever be one label of a subdomain, or part of one segment of the path.
 */
export function fillUrl(pattern: string, candidate: Candidate, local: boolean): string {
  const [, scheme, host = '', path = ''] = PATTERN.exec(pattern) ?? [];
  demand(scheme, `the endpoint ${pattern} is not an HTTPS URL`);
  const fixedDomain = !host.includes('}') || /\}[^{}.]*(\.[a-z0-9-]+){2,}(:\d+)?$/.test(host);
  demand(fixedDomain, `the endpoint ${pattern} may have a placeholder only in a subdomain or in the path`);
  const fitsHost = !host.includes('{version}') || /^[a-z0-9-]+$/.test(candidate.version);
  demand(fitsHost, `the version ${candidate.version} cannot be part of a host name, as the endpoint ${pattern} needs`);

  const fill = (text: string): string =>
    text.replace(/\{(version|digest)\}/g, (_, name) => {
      return name === 'digest' ? untagged(candidate.digest) : encodeURIComponent(candidate.version);
    });
  const url = scheme + fill(host) + fill(path);
  checkUrl(url, local);
  return url;
}

/** One spelling for one place: nothing that a parser would rewrite, and nowhere to hide a credential. */
export function checkUrl(text: string, local: boolean): void {
  const url = parseUrl(text);
  demand(
    !url.username && !url.password && ![...url.searchParams.keys()].some((name) => CREDENTIAL.test(name)),
    `the endpoint at ${url.host} has a credential in its URL; send it as a header`,
  );
  const canonical = url.origin + url.pathname + url.search;
  demand(!/[{}]/.test(text), `the endpoint ${text} has a placeholder other than {version} and {digest}`);
  const spelled = url.protocol === 'https:' && !url.port ? text.replace(`${url.origin}:443/`, `${url.origin}/`) : text;
  demand(spelled === canonical, `the endpoint ${text} is not canonical; write ${canonical}`);

  const loopback = isLoopback(url.hostname);
  const secure = url.protocol === 'https:' || (url.protocol === 'http:' && loopback);
  demand(secure, `the endpoint ${text} must use HTTPS; plain HTTP is only for loopback`);
  const numeric = /^[\d.]+$|^\[/.test(url.hostname);
  demand(
    local || !(loopback || numeric),
    `the endpoint ${text} needs local mode; a deployment needs a public host name`,
  );
}

export function parseUrl(text: string): URL {
  try {
    return new URL(text);
  } catch {
    throw new Problem('invalid', `the endpoint ${text} is not a URL`);
  }
}
