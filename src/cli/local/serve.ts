import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Served {
  url: string;
  close(): void;
}

/** Answers a JSON body with a JSON value, or with a bare status if it gives a number. */
export type Responder<Body> = (body: Body, request: IncomingMessage) => unknown;

const MAX_BODY_BYTES = 2 ** 20;

/** A stand-in endpoint on loopback, for the demo and the drill. */
export async function serveJson<Body>(reply: Responder<Body>, port = 0): Promise<Served> {
  async function answerTo(request: IncomingMessage): Promise<unknown> {
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return 413;
    return reply(JSON.parse(Buffer.concat(await request.toArray()).toString()), request);
  }
  const server = createServer(async (request, response) => {
    const answer = await answerTo(request).catch(() => 400);
    if (typeof answer === 'number') response.writeHead(answer).end();
    else response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
