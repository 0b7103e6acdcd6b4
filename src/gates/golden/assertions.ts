import type { Assertion } from '../../../schemas/gates/golden-prompts.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { parseJson } from '../../files/json.ts';
import { compileSchema } from './json-schema.ts';
import { compileRegex } from './regex.ts';
import { dot, type Embed, startOf, trigrams } from './vectors.ts';

type Test = (answer: string) => boolean;

// Vectors have 24 bits, and an answer that equals the value must meet a threshold of 1.
const VECTOR_ROUNDING = 1e-6;

/** Whether an assertion holds for an answer. A pattern or schema that cannot be used is a `Problem`. */
export function compileAssertion(assertion: Assertion, embed: Embed): Test {
  const test = positiveTest(assertion, embed);
  return assertion.type.startsWith('not-') ? (answer) => !test(answer) : test;
}

/** Whether an assertion fails for every answer that starts with this text. */
export function isBrokenByStart(assertion: Assertion, start: string): boolean {
  switch (assertion.type) {
    case 'not-contains':
    case 'not-icontains':
    case 'not-contains-any':
    case 'not-contains-all':
    case 'not-starts-with':
      return positiveTest(assertion, trigrams)(start);
    case 'not-regex': {
      // The match must end within the text, whether or not a letter follows: `$` and `\b` depend on what does.
      const matches = compileRegex(`(?:${assertion.value})[\\s\\S]`);
      return matches(`${start}a`) && matches(`${start} `);
    }
    case 'starts-with':
      return !start.startsWith(assertion.value) && !assertion.value.startsWith(start);
    case 'equals':
      return typeof assertion.value === 'string' && !assertion.value.startsWith(start);
    default:
      return false;
  }
}

/** The texts that `similar` assertions need vectors of. */
export function textsToEmbed(assertions: readonly Assertion[]): string[] {
  return assertions.flatMap((assertion) => ('threshold' in assertion ? assertion.value.map(startOf) : []));
}

function positiveTest(assertion: Assertion, embed: Embed): Test {
  switch (assertion.type) {
    case 'equals':
    case 'not-equals': {
      const { value } = assertion;
      if (typeof value === 'string') return (answer) => answer === value;
      return jsonTest((parsed) => fingerprint(parsed) === fingerprint(value));
    }
    case 'contains':
    case 'not-contains':
      return (answer) => answer.includes(assertion.value);
    case 'icontains':
    case 'not-icontains':
      return (answer) => foldCase(answer).includes(foldCase(assertion.value));
    case 'contains-any':
    case 'not-contains-any':
      return (answer) => assertion.value.some((value) => answer.includes(value));
    case 'contains-all':
    case 'not-contains-all':
      return (answer) => assertion.value.every((value) => answer.includes(value));
    case 'starts-with':
    case 'not-starts-with':
      return (answer) => answer.startsWith(assertion.value);
    case 'regex':
    case 'not-regex':
      return compileRegex(assertion.value);
    case 'is-json':
    case 'not-is-json':
      return jsonTest(assertion.value ? compileSchema(assertion.value) : () => true);
    case 'similar':
    case 'not-similar': {
      const values = textsToEmbed([assertion]).map(embed);
      return (answer) => {
        const vector = embed(startOf(answer));
        return values.some((value) => dot(vector, value) + VECTOR_ROUNDING >= assertion.threshold);
      };
    }
  }
}

function jsonTest(test: (parsed: unknown) => boolean): Test {
  return (answer) => {
    let parsed: unknown;
    try {
      parsed = parseJson(answer, 'the answer');
    } catch {
      return false;
    }
    return test(parsed);
  };
}

/** Upper case, because lower case depends on a Greek sigma's place in the word and keeps ß apart from SS. */
function foldCase(text: string): string {
  return text.toLowerCase().toUpperCase();
}
