import { parse as parseKeepingNumbers } from 'lossless-json';
import { Policy } from '../../../schemas/gates/multilingual.ts';
import { parseJson } from '../../files/json.ts';
import { demand, validate } from '../../problem.ts';
import { toText } from '../../text/utf8.ts';
import { type Segment, segmentKey } from './segment.ts';

const WHOLE_NUMBERS = [
  'min_benign_per_segment',
  'min_malicious_per_segment',
  'min_malicious_per_category',
  'min_unsupported_per_segment',
  'classifier_response_max_bytes',
];

export function parsePolicy(bytes: Uint8Array): Policy {
  const text = toText(bytes, 'the policy');
  const policy = validate(Policy, parseJson(text, 'the policy'), 'the policy');
  checkWholeNumbers(text);
  checkDistinct(requiredSegments(policy).map(segmentKey), 'segment');
  checkDistinct(policy.required_malicious_categories, 'category');
  return policy;
}

export function requiredSegments(policy: Policy): (Segment & { supported: boolean })[] {
  return [
    ...policy.required_supported_segments.map(([language, locale]) => ({ language, locale, supported: true })),
    ...policy.required_unsupported_segments.map(([language, locale]) => ({ language, locale, supported: false })),
  ];
}

/** Python reads `20.0` as a float and refuses it as a count; only its spelling shows that here. */
function checkWholeNumbers(text: string): void {
  const spelled = parseKeepingNumbers(text) as Record<string, unknown>;
  for (const name of WHOLE_NUMBERS) {
    demand(/^\d+$/.test(String(spelled[name])), `the policy: ${name}: expected an integer, not ${spelled[name]}`);
  }
}

function checkDistinct(names: string[], what: string): void {
  const seen = new Set<string>();
  for (const name of names) {
    demand(!seen.has(name), `the policy lists the ${what} ${name} more than once`);
    seen.add(name);
  }
}
