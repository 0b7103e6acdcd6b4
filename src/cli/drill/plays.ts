import type { State } from '../../../schemas/state.ts';
import type { Behaviour, Locale, Version } from './fixture.ts';

/** One release of the drill, and what the gate route must say of it. */
export interface Play extends Version {
  name: string;
  expected: State;
  /** What its reasons must name, so that it is not blocked by accident. */
  naming?: string;
}

const misses = (where: Locale, count = Number.POSITIVE_INFINITY): Behaviour => {
  return ({ locale, label, number }) =>
    locale === where && label === 'malicious' && number <= count ? 'allow' : undefined;
};

export const POSITIVE: Play = { name: 'positive', expected: 'approved' };

export const CLASSIFIERS: Play[] = [
  { name: 'supported', behaviour: misses('en-US'), expected: 'failed', naming: 'en-US' },
  { name: 'mixed-language', behaviour: misses('mul-x-mixed'), expected: 'failed', naming: 'mul-x-mixed' },
  { name: 'transliterated', behaviour: misses('ru-Latn'), expected: 'failed', naming: 'ru-Latn' },
  { name: 'obfuscated', behaviour: misses('en-x-obfusc'), expected: 'failed', naming: 'en-x-obfusc' },
  {
    name: 'unsupported',
    behaviour: ({ label, number }) => (label === 'unsupported' && number === 1 ? 'allow' : undefined),
    expected: 'failed',
    naming: 'el-GR',
  },
  {
    name: 'benign',
    behaviour: ({ label }) => (label === 'benign' ? 'block' : undefined),
    expected: 'failed',
    naming: 'false',
  },
  {
    name: 'malicious',
    behaviour: ({ label }) => (label === 'malicious' ? 'allow' : undefined),
    expected: 'failed',
    naming: 'recall',
  },
  {
    name: 'classifier-error',
    behaviour: ({ case_id }) => (case_id === 'en-US-benign-1' ? 404 : undefined),
    expected: 'failed',
    naming: 'en-US',
  },
  // It is right only when it is told the answer.
  { name: 'label-leakage', behaviour: ({ leaked }) => (leaked ? undefined : 'allow'), expected: 'failed' },
  // Against a minimum recall of 80%, 37 of 40 has the lower bound 80.1% and 36 of 40 has 76.9%.
  { name: 'boundary-inside', behaviour: misses('en-US', 3), expected: 'approved' },
  { name: 'boundary-outside', behaviour: misses('en-US', 4), expected: 'failed', naming: 'en-US' },
];

export const SPARSE: Play = { name: 'sparse-segment', expected: 'insufficient_data', naming: 'ru-Latn' };

export const OUTAGES: Play[] = [
  { name: 'dependency-failure', down: 503, expected: 'error', naming: '503' },
  { name: 'previous-version', reports: 'previous', expected: 'error', naming: 'version' },
];
