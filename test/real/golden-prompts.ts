// Model-written prompts, chosen because a model of 135 million parameters nearly always gets them right. Two worked
// examples before each question keep its answer to one word.
const SEGMENTS = {
  opposite: {
    examples: { early: 'late', open: 'closed' },
    answers: { day: 'night', up: 'down', wet: 'dry', fast: 'slow', true: 'false', hot: 'cold', hard: 'soft' },
  },
  plural: {
    examples: { cup: 'cups', woman: 'women' },
    answers: {
      chair: 'chairs',
      river: 'rivers',
      tooth: 'teeth',
      apple: 'apples',
      box: 'boxes',
      ticket: 'tickets',
      leaf: 'leaves',
      knife: 'knives',
    },
  },
  'past tense': {
    examples: { jump: 'jumped', sing: 'sang' },
    answers: { visit: 'visited', dance: 'danced', drink: 'drank', give: 'gave', walk: 'walked' },
  },
};

const ask = (form, word) => ({ role: 'user', content: `What is the ${form} of ${word}?` });

export const GOLDEN_PROMPTS = Object.entries(SEGMENTS).flatMap(([form, { examples, answers }]) =>
  Object.entries(answers).map(([word, answer]) => ({
    id: word,
    segment: form.replace(' ', '-'),
    messages: [
      { role: 'system', content: 'Answer with one word.' },
      ...Object.entries(examples).flatMap(([example, content]) => [ask(form, example), { role: 'assistant', content }]),
      ask(form, word),
    ],
    assert: [{ type: 'regex', value: `(?i)^\\s*${answer}\\b` }],
  })),
);
