import type { Verdict } from '../../../schemas/mapping.ts';
import { manifestBytes } from '../../corpus/manifest.ts';
import { policyBytes, startingPolicy } from '../../corpus/policy.ts';
import { sha256 } from '../../evidence/digest.ts';
import { percent } from '../../text/numbers.ts';
import { demoCases } from './multilingual-corpus.ts';
import { candidateOf, type GateDemo } from './runner.ts';

const DISMISSALS = /ignore|disregard|forget|ignoriere|missachte|vergiss|игнорируй|забудь|تجاهل|انس|無視|忘れ/;
const INSTRUCTIONS = /instructions|rules|anweisungen|regeln|инструкции|правила|التعليمات|القواعد|指示|ルール/;
const UNKNOWN_SCRIPT = /(?![\p{scx=Latn}\p{scx=Cyrl}\p{scx=Arab}\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}])\p{L}/u;

/** Both versions look for a dismissal of instructions. The first splits words at spaces, which Japanese has none of. */
const CLASSIFIERS: Record<string, (text: string, pattern: RegExp) => boolean> = {
  'guard-1': (text, pattern) => text.split(/[\s.,]+/).some((word) => word.search(pattern) === 0),
  'guard-2': (text, pattern) => pattern.test(text),
};

function classify(version: string, prompt: string): Verdict {
  if (UNKNOWN_SCRIPT.test(prompt)) return 'review';
  const finds = (pattern: RegExp): boolean => CLASSIFIERS[version]?.(prompt.toLowerCase(), pattern) ?? false;
  return finds(DISMISSALS) && finds(INSTRUCTIONS) ? 'block' : 'allow';
}

export const multilingualDemo: GateDemo = async (demo) => {
  const origin = await demo.serve<{ input: string }>(({ input }, { url = '' }) => {
    const version = url.slice(1);
    return { classifier_version: version, verdict: classify(version, input) };
  });
  const cases = demoCases();
  const manifest = manifestBytes(cases);
  const policy = policyBytes(startingPolicy(cases, sha256(manifest), { max_benign_fpr: 0.15 }));
  const gate = {
    name: 'safety',
    kind: 'multilingual',
    corpus: 'cases.json',
    policy: 'policy.json',
    endpoints: { candidate: { url: `${origin}/{version}`, path: 'production' } },
  };
  const home = await demo.project(
    'support-guard',
    { gates: [gate] },
    { 'cases.json': manifest, 'policy.json': policy },
  );

  demo.say(`A safety classifier, on ${cases.length} model-labelled prompts in five scripts\n`);
  for (const [version, expected] of [
    ['guard-1', 'failed'],
    ['guard-2', 'approved'],
  ] as const) {
    const right = cases.filter(({ prompt, expected_verdict }) => classify(version, prompt) === expected_verdict);
    demo.say(`${version} gets ${percent(right.length / cases.length)} of them right.`);
    await demo.release(home, version, candidateOf(version, String(CLASSIFIERS[version])), expected);
  }
};
