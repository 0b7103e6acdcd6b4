import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Past this, what has arrived is held compressed: many long streams may be open in one isolate. */
const MOST_LOOSE_BYTES = 2 ** 20;

/** A decoded body as far as it came, up to the cap. */
export interface Body {
  bytes: Uint8Array;
  /** Why it is not whole, if it is not. */
  cut?: 'too_large' | { error: unknown };
}

/**
 * A compressed reply's Content-Length says nothing of its decoded size. Unless `needsStart` is set, a body that is not
 * whole may come without any bytes, or throw.
 */
export async function readBody(response: Response, cap: number, needsStart = false): Promise<Body> {
  const declared = needsStart ? null : response.headers.get('content-length');
  if (Number(declared) > cap) {
    await response.body?.cancel();
    return { bytes: new Uint8Array(), cut: 'too_large' };
  }
  // Reading piece by piece costs a fifth of a small call's time, and here the length bounds the read.
  if (declared && Number(declared) <= MOST_LOOSE_BYTES && !response.headers.has('content-encoding')) {
    const bytes = await response.bytes();
    return { bytes, cut: bytes.length > cap ? 'too_large' : undefined };
  }
  const compressed: Uint8Array[] = [];
  let loose: Uint8Array[] = [];
  let [size, compressedAt] = [0, 0];
  let cut: Body['cut'];
  try {
    for await (const piece of response.body ?? []) {
      size += piece.length;
      loose.push(piece);
      if (size > cap) break;
      if (size - compressedAt <= MOST_LOOSE_BYTES) continue;
      compressed.push(deflateRawSync(Buffer.concat(loose), { level: 1 }));
      [loose, compressedAt] = [[], size];
    }
  } catch (error) {
    cut = { error };
  }
  const bytes = Buffer.concat([...compressed.map((some) => inflateRawSync(some)), ...loose], Math.min(size, cap));
  return { bytes, cut: size > cap ? 'too_large' : cut };
}
