// lockgate.lock lists the suites that a checkout has published. It is committed with lockgate.yaml, so an older
// checkout has an older list, and does not know the suite in force.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Digest } from '../../../schemas/common.ts';
import type { Suite } from '../../../schemas/suite.ts';
import type { Client } from '../../client/client.ts';
import { SUITE } from '../../evidence/formats.ts';
import { peek } from '../../evidence/signed.ts';
import { readText, writeOutput } from '../files.ts';
import type { Home } from '../project/home.ts';
import { agreeOn, describeChanges, differencesBetween, type SuiteChange } from './changes.ts';

const PUBLISHED_FILE = 'lockgate.lock';
const HEADER = '# The suites that lockgate publish has signed from this folder. Commit it with lockgate.yaml.';
const MOST_LISTED = 200;

/** With no suite, starts an empty list. */
export async function notePublished(home: Home, suite?: Digest): Promise<void> {
  const listed = [...((await publishedFrom(home)) ?? []), ...(suite ? [suite] : [])];
  await writeOutput(join(home.folder, PUBLISHED_FILE), [HEADER, ...listed.slice(-MOST_LISTED), ''].join('\n'));
}

/** Why `next` may not replace `current` unasked, if it would undo what was published from elsewhere. */
export async function conflictOf(home: Home, client: Client, current: Suite, next: Suite): Promise<string | undefined> {
  const changes = differencesBetween(current, next);
  if (changes.length === 0) return undefined;
  const published = await publishedFrom(home);
  const { suites } = await client.call('listSuites', {});
  const history = suites.map(({ object, envelope }) => ({ object, body: peek(SUITE, envelope) }));
  const base = history.find(({ object }) => published?.includes(object))?.body;

  // Without the list, all that can be seen is a setting that goes back to a value it once had.
  const undoes = (change: SuiteChange): boolean =>
    published ? !agreeOn(change, base, current) : history.some(({ body }) => agreeOn(change, body, next));
  const undone = describeChanges(changes.filter(undoes), next);
  if (undone.length === 0) return undefined;
  return [
    `revision ${current.revision} of the suite is in force, with changes that this checkout lacks. Publishing would undo them:`,
    ...undone.map((line) => `  ${line}`),
    `Update the checkout, ${PUBLISHED_FILE} included. If you mean to undo them: lockgate publish --replace ${current.revision}`,
    ...(published ? [`A job that publishes must commit ${PUBLISHED_FILE} afterwards, or else remove it first.`] : []),
  ].join('\n');
}

/** Anything but digests is skipped, such as the marks of a merge conflict. */
async function publishedFrom(home: Home): Promise<Digest[] | undefined> {
  const path = join(home.folder, PUBLISHED_FILE);
  return existsSync(path) ? ((await readText(path)).match(/\b[a-f0-9]{64}\b/g) ?? []) : undefined;
}
