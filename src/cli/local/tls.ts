import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { demand, messageOf, Problem } from '../../problem.ts';
import { readText } from '../files.ts';
import type { Tls } from './workers.ts';

export interface TlsFlags {
  ca?: string;
  clientCert?: string;
  clientKey?: string;
}

/** Reads and tries the files here, because workerd would only crash on a bad one. */
export async function readTls({ ca, clientCert, clientKey }: TlsFlags): Promise<Tls | undefined> {
  demand(!clientCert === !clientKey, 'a client certificate needs both --client-cert and --client-key');
  if (!ca && !clientCert) return undefined;
  const [authority, certificate, key] = await Promise.all([ca, clientCert, clientKey].map((f) => f && readText(f)));
  if (ca) checkParses(() => new X509Certificate(authority ?? ''), `${ca} holds no certificate in PEM`);
  if (clientCert) {
    const fault = `${clientCert} and ${clientKey} are not a certificate and its unencrypted key in PEM`;
    checkParses(() => createSecureContext({ cert: certificate || 'none', key: key || 'none' }), fault);
  }
  return { ca: authority, certificate, key };
}

function checkParses(work: () => unknown, fault: string): void {
  try {
    work();
  } catch (error) {
    throw new Problem('invalid', `${fault} (${messageOf(error)})`);
  }
}
