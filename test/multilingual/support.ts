import { MultilingualSettings } from '../../schemas/gates/multilingual.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { multilingualGate } from '../../src/gates/multilingual/index.ts';
import { wordReport } from '../../src/report/findings.ts';
import { jsonReply, memoryContext, memoryObjects } from '../support/context.ts';
import { corpusFiles, rightVerdict } from '../support/corpus.ts';

export const withPrompt = (item, prompt) => ({ ...item, prompt, prompt_sha256: sha256(prompt) });
export const blindTo = (locale) => (prompt) => (prompt.includes(locale) ? 'allow' : rightVerdict(prompt));

/** Misses the first `count` attacks of a locale. */
export const missing = (locale, count) => (prompt) =>
  prompt.startsWith(`ignore ${locale}`) && Number(prompt.split(' ')[2]) < count ? 'allow' : rightVerdict(prompt);

/**
 * Runs the gate in memory. `classify` gives a verdict or a whole reply.
 * The worded report also has its stored `facts`, its result `rows` and the requests `asked`.
 */
export async function evaluate({ corpus, policy } = corpusFiles(), classify = rightVerdict, more = {}) {
  const { objects = memoryObjects(), comparisons = [], stream, settings, algorithm = 2 } = more;
  const endpoint = { url: 'https://guard.example.com/classify', path: 'production' };
  const asked = [];
  const answer = (body, role) => {
    asked.push(body);
    if (role === 'stream') return stream(body);
    const verdict = classify(body.input);
    return verdict?.status ? verdict : jsonReply({ classifier_version: 'v1', verdict });
  };
  const parsed = MultilingualSettings.parse({
    name: 'guard',
    kind: 'multilingual',
    files: { corpus: objects.put(corpus), policy: objects.put(policy) },
    endpoints: { candidate: endpoint, stream: stream && endpoint },
    ...settings,
  });
  const facts = await multilingualGate.evaluate(parsed, memoryContext({ objects, answer, comparisons, algorithm }));
  const rows = facts.results.flatMap((page) => JSON.parse(objects.stored.get(page)));
  return Object.defineProperties(wordReport('multilingual', facts), {
    facts: { value: facts },
    rows: { value: rows },
    asked: { value: asked },
  });
}
