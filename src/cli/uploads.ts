import type { Digest } from '../../schemas/common.ts';
import type { Client } from '../client/client.ts';
import { upload } from '../client/objects.ts';
import { sha256 } from '../evidence/digest.ts';
import { bytesObjects, eitherObjects, type Objects } from '../evidence/objects.ts';
import { digestFile, fileObjects } from './files.ts';

/** The files and derived bytes to upload to a project, by digest. */
export class Uploads {
  readonly #paths = new Map<Digest, string>();
  readonly #bytes = new Map<Digest, Uint8Array>();

  /** What has been added, readable in place. Any other digest is looked for in `rest`. */
  objects(rest?: Objects): Objects {
    const [files, bytes] = [fileObjects((digest) => this.#paths.get(digest) ?? digest), bytesObjects(this.#bytes)];
    return eitherObjects((digest) =>
      this.#paths.has(digest) ? files : this.#bytes.has(digest) ? bytes : (rest ?? bytes),
    );
  }

  readonly addFile = async (path: string): Promise<Digest> => {
    const digest = await digestFile(path);
    this.#paths.set(digest, path);
    return digest;
  };

  readonly addBytes = (bytes: Uint8Array): Digest => {
    const digest = sha256(bytes);
    this.#bytes.set(digest, bytes);
    return digest;
  };

  async sendTo(client: Client): Promise<void> {
    for (const digest of new Set([...this.#paths.keys(), ...this.#bytes.keys()])) {
      await upload(client, this.objects(), digest);
    }
  }
}
