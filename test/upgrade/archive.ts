// A folder as one file: JSON of each file's path and bytes, under Brotli, which finds what the bundles and the storage share.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

export function pack(folder, archive) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  const files = names.sort().map((name) => [name, readFileSync(join(folder, name), 'latin1')]);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(archive, brotliCompressSync(JSON.stringify(Object.fromEntries(files)), { params }));
}

export function unpack(archive, folder) {
  for (const [name, bytes] of Object.entries(JSON.parse(brotliDecompressSync(readFileSync(archive))))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes, 'latin1');
  }
}
