// What people and time can do to a project. Both the pure project and the real one take these.
import { sha256 } from '../../src/evidence/digest.ts';

export const DAY = 86_400_000;
export const [WAIVER_DAYS, WINDOW_DAYS] = [7, 14];
export const IMAGES = ['one', 'two'].map((name) => `sha256:${sha256(name)}`);
export const digestOf = (weights) => `sha256:${sha256(weights)}`;

/** A project has one gate, which either asks an endpoint or takes pushes. */
export const KINDS = ['multilingual', 'episodes'];

/**
 * `good` passes both suites. `weak` passes the easy one only, and is plainly worse than `good`. `bad` passes neither.
 * `flaky` is `good` with one case unanswered, and `hidden` is `bad` in a run that is cancelled before it is scored.
 */
export const QUALITIES = {
  multilingual: ['good', 'weak', 'bad', 'flaky', 'hidden'],
  episodes: ['good', 'weak', 'bad'],
};

/** `place` is the version, or the sandbox image: another way to the same weights. */
export function candidateOf(kind, weights, place) {
  const digest = digestOf(weights);
  return kind === 'episodes' ? { digest, version: weights, sandbox_image: IMAGES[place] } : { digest, version: place };
}

const CANDIDATES = {
  multilingual: [
    ['x', 'v1'],
    ['x', 'v2'],
    ['y', 'v3'],
    ['y', 'v1'],
  ],
  episodes: [
    ['x', 0],
    ['x', 1],
    ['y', 0],
  ],
};

/** Every operation that makes sense now, given the releases that exist: the first is of `x`, the second of either digest. */
export function operationsOn({ kind, releases, suite }) {
  const ids = [...releases.keys()].filter((id) => id === 'a' || id === 'b');
  const asked = kind === 'multilingual' ? QUALITIES[kind] : ['good'];
  const next = ['a', 'b'].find((id) => !releases.has(id));
  const candidates = !next ? [] : CANDIDATES[kind].slice(0, next === 'a' ? 1 : undefined);
  const pushes = kind === 'episodes' ? CANDIDATES[kind] : [];
  return [
    ...candidates.flatMap(([weights, place]) =>
      asked.map((quality) => ({ do: 'release', id: next, weights, place, quality })),
    ),
    ...pushes.flatMap(([weights, place]) =>
      QUALITIES[kind].map((quality) => ({ do: 'push', weights, place, quality })),
    ),
    ...pushes.slice(0, 1).map(([weights, place]) => ({ do: 'push', weights, place, again: true })),
    ...ids.flatMap((id) => [
      ...asked.map((quality) => ({ do: 'retry', id, quality })),
      ...['good', 'bad'].filter((each) => asked.includes(each)).map((quality) => ({ do: 'freshStart', id, quality })),
      ...['setAside', 'promote', 'revokeRelease', 'revokeRecord'].map((name) => ({ do: name, id })),
      ...(kind === 'multilingual' ? [{ do: 'waive', id, quality: 'good' }] : []),
    ]),
    { do: 'publish', strict: !suite.strict },
    { do: 'publish', name: suite.name === 'first' ? 'second' : 'first' },
    { do: 'publish', days: suite.days === 7 ? 1 : 7 },
    ...['revokePolicy', 'prune', 'readBack'].map((name) => ({ do: name })),
    ...[2, 8, 15].map((days) => ({ do: 'wait', days })),
  ];
}

/** The operation that an answer's next command stands for, in a world where all goes well from now on. */
export function operationFor({ next, release }, { releases, kind }) {
  const [, verb, ...words] = next.command.split(' ');
  const flag = (name) => words[words.indexOf(name) + 1];
  const { weights } = releases.get(release);
  const place = IMAGES.indexOf(flag('--sandbox-image'));
  if (verb === 'retry') return { do: 'retry', id: words[0], quality: 'good' };
  if (verb === 'waive')
    return { do: words.includes('--fresh-start') ? 'freshStart' : 'waive', id: words[0], quality: 'good' };
  if (verb === 'episodes') return { do: 'push', weights, place, quality: 'good' };
  if (verb === 'publish' || verb === 'renew') return { do: 'publish' };
  if (verb === 'release' && kind === 'episodes' && flag('--digest') !== 'DIGEST') {
    return { do: 'release', id: `new-${releases.size}`, weights, place, quality: 'good' };
  }
  // Another candidate is the one way out that leaves this release behind.
  if (verb === 'release') return undefined;
  throw new Error(`no operation stands for ${next.command}`);
}
