import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const RULE = '='.repeat(80);

/** The name, version and licence text of every package that has code in the bundles of these esbuild metafiles. */
export function noticesFor(metafiles) {
  const inputs = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap((output) => Object.keys(output.inputs)),
  );
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return ['The files in this folder include the following packages.\n', ...[...folders].sort().map(noticeOf)].join(
    '\n',
  );
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled`);
  const declared = `By ${author?.name ?? author}. The package holds no licence text: see https://spdx.org/licenses/${license}`;
  return `${RULE}\n${name} ${version} (${license})\n${RULE}\n\n${texts.join('\n\n') || declared}\n`;
}
