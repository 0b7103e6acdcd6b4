/** How models mark their reasoning, for servers that leave it in the text. */
const MARKS: [open: string, close: string][] = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|channel|>analysis<|message|>', '<|channel|>final<|message|>'],
];

/** Some chat templates write the opening mark themselves. A mark in mid-line is more likely quoted by the answer. */
const UNOPENED = /^<\/think>|<\/think>$/m;

/** The answer that follows a model's reasoning. Reasoning that never ends leaves none. */
export function withoutReasoning(text: string): string {
  let rest = text;
  const unopened = UNOPENED.exec(rest);
  if (unopened && !rest.slice(0, unopened.index).includes('<think>'))
    rest = rest.slice(unopened.index + unopened[0].length).trimStart();
  for (;;) {
    const start = rest.trimStart();
    const [, close] = MARKS.find(([open]) => start.startsWith(open)) ?? [];
    if (!close) return rest;
    const end = start.indexOf(close);
    rest = end < 0 ? '' : start.slice(end + close.length).trimStart();
  }
}

/** The same for the start of a text, which may yet turn out to be the start of a mark. */
export function startWithoutReasoning(start: string): string {
  const rest = withoutReasoning(start);
  return MARKS.some(([open]) => open.startsWith(rest.trimStart())) ? '' : rest;
}
