import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Past this, what has arrived is held compressed: many long streams may be open in one isolate. */
const MOST_LOOSE_BYTES = 2 ** 20;

/** The decoded body, unless it is over the cap. A compressed reply's Content-Length says nothing of that size. */
export async function readCapped(response: Response, cap: number): Promise<Uint8Array | undefined> {
  const declared = response.headers.get('content-length');
  if (Number(declared) > cap) return void (await response.body?.cancel());
  // Reading piece by piece costs a fifth of a small call's time, and here the length bounds the read.
  if (declared && Number(declared) <= MOST_LOOSE_BYTES && !response.headers.has('content-encoding')) {
    const bytes = await response.bytes();
    return bytes.length > cap ? undefined : bytes;
  }
  const compressed: Uint8Array[] = [];
  let loose: Uint8Array[] = [];
  let [size, compressedAt] = [0, 0];
  for await (const piece of response.body ?? []) {
    size += piece.length;
    if (size > cap) return undefined;
    loose.push(piece);
    if (size - compressedAt <= MOST_LOOSE_BYTES) continue;
    compressed.push(deflateRawSync(Buffer.concat(loose), { level: 1 }));
    [loose, compressedAt] = [[], size];
  }
  return Buffer.concat([...compressed.map((some) => inflateRawSync(some)), ...loose]);
}

/** The same, but where the body fails or passes the cap, what came before if that matches. */
export async function readOrKeepStart(
  response: Response,
  cap: number,
  keepIf: RegExp,
): Promise<Uint8Array | undefined> {
  const pieces: Uint8Array[] = [];
  const matchingStart = (): Uint8Array | undefined => {
    const start = Buffer.concat(pieces).subarray(0, cap);
    // A character that was cut in two would make all of it unreadable.
    const whole = start.subarray(0, start.findLastIndex((byte) => byte < 0x80) + 1);
    return keepIf.test(whole.toString()) ? whole : undefined;
  };
  let size = 0;
  try {
    for await (const piece of response.body ?? []) {
      pieces.push(piece);
      size += piece.length;
      if (size > cap) return matchingStart();
    }
  } catch (error) {
    const start = matchingStart();
    if (!start) throw error;
    return start;
  }
  return Buffer.concat(pieces);
}
