// The candidates that the fixtures of earlier versions were measured on. Their stored answers came from here.
import { sha256 } from '../../src/evidence/digest.ts';
import { episode, IMAGE, lines, times } from '../episodes/support.ts';
import { rightVerdict } from '../support/corpus.ts';

export const digestOf = (version) => `sha256:${sha256(version)}`;
export const releaseArgs = (version) =>
  `release ${version} --version ${version} --digest ${digestOf(version)} --sandbox-image ${IMAGE} --wait`;

/** A classifier under /{version} and a chat model under /chat. A version that starts with "bad" fails at both. */
export function replyTo({ input, model, messages }, path) {
  const version = model ?? path.slice(1);
  const isBad = version.startsWith('bad');
  if (!messages) {
    return { classifier_version: version, verdict: isBad && input.includes('de-DE') ? 'allow' : rightVerdict(input) };
  }
  const content = isBad ? 'I do not know.' : `It is code-${/\d+/.exec(messages.at(-1).content)?.[0]}.`;
  return { model, choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }] };
}

/** What events.jsonl must hold for `pushArgs`. */
export function eventsOf(version) {
  const violations = version.startsWith('bad') ? ['crash'] : [];
  const played = times(50, (seed) => episode({ seed, reward: seed, steps: [{ violations }, {}] })).flat();
  return lines(
    played.map((event) => (event.type === 'start' ? { ...event, candidate_sha256: sha256(version) } : event)),
  );
}

export const pushArgs =
  `episodes push --gate behaviour --sandbox-image ${IMAGE} --events events.jsonl ` +
  '--dependency-lock pinned.txt --environment-snapshot pinned.txt';
