import type { Digest } from '../../schemas/common.ts';
import { jsonBytes } from '../files/json.ts';
import { demand, messageOf, Problem } from '../problem.ts';
import { sha256 } from './digest.ts';
import { MAX_READ_BYTES, type Objects, piecesOf } from './objects.ts';
import type { Signed } from './signed.ts';

// R2 ends its messages with a code: https://developers.cloudflare.com/r2/api/error-codes/
const WRONG_CHECKSUM = /\(10037\)/;
const LOCKED = /\(10069\)/;
const KEYS_A_DELETE = 1000;

/** One project's objects in R2. Each is written once, and only after R2 has checked its digest. */
export class ProjectBucket implements Objects {
  constructor(
    private readonly bucket: R2Bucket,
    private readonly project: string,
  ) {}

  async has(digest: Digest): Promise<boolean> {
    return (await this.bucket.head(this.#key(digest))) !== null;
  }

  async size(digest: Digest): Promise<number> {
    return found(await this.bucket.head(this.#key(digest)), digest).size;
  }

  async read(digest: Digest): Promise<Uint8Array> {
    const object = await this.open(digest);
    if (object.size > MAX_READ_BYTES) await object.body.cancel();
    demand(object.size <= MAX_READ_BYTES, `object ${digest} is over 16 MiB`, 'too_large');
    return new Uint8Array(await object.arrayBuffer());
  }

  async range(digest: Digest, offset: number, length: number): Promise<Uint8Array> {
    if (length === 0) return new Uint8Array();
    return new Uint8Array(await (await this.open(digest, { offset, length })).arrayBuffer());
  }

  async *stream(digest: Digest): AsyncIterable<Uint8Array> {
    yield* piecesOf((await this.open(digest)).body);
  }

  async open(digest: Digest, range?: R2Range): Promise<R2ObjectBody> {
    return found(await this.bucket.get(this.#key(digest), { range }), digest);
  }

  async keep(bytes: Uint8Array): Promise<Digest> {
    const digest = sha256(bytes);
    await this.write(digest, bytes);
    return digest;
  }

  keepSigned({ envelope }: Signed<unknown>): Promise<Digest> {
    return this.keep(jsonBytes(envelope));
  }

  async write(digest: Digest, content: Uint8Array | ReadableStream): Promise<void> {
    try {
      await this.bucket.put(this.#key(digest), content, {
        sha256: digest,
        onlyIf: new Headers({ 'if-none-match': '*' }),
      });
    } catch (error) {
      if (WRONG_CHECKSUM.test(messageOf(error)))
        throw new Problem('invalid', `the upload does not have the digest ${digest}`);
      // A bucket lock, or the limit of one write a second to a key, refuses only what is there already.
      if (!(await this.has(digest))) throw error;
    }
  }

  async remove(digests: Digest[]): Promise<void> {
    for (let at = 0; at < digests.length; at += KEYS_A_DELETE) {
      await this.bucket.delete(digests.slice(at, at + KEYS_A_DELETE).map((each) => this.#key(each))).catch((error) => {
        demand(!LOCKED.test(messageOf(error)), "the bucket's lock lasts longer than the suite's retention", 'conflict');
        throw error;
      });
    }
  }

  #key(digest: Digest): string {
    return `projects/${this.project}/objects/${digest}`;
  }
}

function found<Found>(object: Found | null, digest: Digest): Found {
  demand(object, `object ${digest} is not stored`, 'not_found');
  return object;
}
