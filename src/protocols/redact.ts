const MARK = '[secret]';
/** The fewest characters of a credential that count as an echo. In an answer, a shorter run may be chance or a placeholder key. */
const SHORTEST = { answer: 12, error: 8 };
/** In an error, a credential that is shorter still is hidden where it is whole. */
const SHORTEST_WHOLE = 4;

/** Escapes of JSON, URLs and HTML, also when applied twice, and the zero bytes of UTF-16. */
const ESCAPE =
  /\\{1,8}(?:u([\da-f]{4})|x([\da-f]{2})|([^\\]))|%(?:25){0,2}([\da-f]{2})|&(?:amp;)?(?:#x([\da-f]{1,6})|#(\d{1,7})|([a-z]{2,6}));|\0/gi;
const ENTITIES = new Map(
  `amp& lt< gt> quot" apos' sol/ bsol\\ plus+ equals= lowbar_ hyphen- period. colon: semi; comma, num# dollar$ percnt% excl! quest? commat@ ast* lpar( rpar)`
    .split(' ')
    .map((entry) => [entry.slice(0, -1), entry.slice(-1)]),
);
/** A JSON string, and whether it is a key. An open one runs to the end, so that the search never starts over. */
const JSON_STRING = /"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?/gs;
const PLAIN_EVENT = /^data: ?(?![{[]")(.+)/gm;

/** A text is searched in windows, so that a long one needs little memory. They overlap by more than the shortest echo, however it is escaped. */
const WINDOW = { length: 2 ** 16, overlap: 2 ** 10 };
const [WHOLE_TEXT, PLAIN_EVENTS] = [Symbol('whole text'), Symbol('plain events')];

/** A stretch of a text, from its start to its end. */
type Span = [number, number];

/** One spelling of a credential, in lower case, and how much of it counts as an echo. */
interface Spelling {
  text: string;
  shortest: number;
}

export type Redact = (text: string) => string;

/** Hides credentials that a server echoes, whole or in part and however encoded: signed evidence cannot be edited later. */
export function redactor(secrets: string[], within: keyof typeof SHORTEST): Redact {
  const spellings = secrets
    .filter(({ length }) => length >= (within === 'answer' ? SHORTEST.answer : SHORTEST_WHOLE))
    .flatMap((secret) => spellingsOf(secret, Math.min(secret.length, SHORTEST[within])));
  if (spellings.length === 0) return (text) => text;
  const find = finder(spellings);

  return (text) => {
    const echoes: Span[] = [];
    for (const spans of windowsOf(text)) {
      const raw = spans.map(([start, end]) => text.slice(start, end));
      // A credential may itself look like an escape, so the text is searched both ways.
      for (const decoding of raw.some((piece) => /[\\%&\0]/.test(piece)) ? [false, true] : [false]) {
        const found = find(raw.map((piece) => (decoding ? piece.replace(ESCAPE, decodeEscape) : piece)).join(''));
        if (found.length > 0) echoes.push(...merged(locate(found, text, spans, decoding)));
      }
    }
    return hide(text, echoes);
  };
}

function spellingsOf(secret: string, shortest: number): Spelling[] {
  // In base64 the letters depend on what comes before, in three ways. Those at the edges are shared with other text.
  const base64 = [0, 1, 2].flatMap((shift) =>
    (['base64', 'base64url'] as const).map((alphabet) => {
      const letters = Buffer.from(' '.repeat(shift) + secret).toString(alphabet);
      return letters.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + secret.length) * 4) / 3));
    }),
  );
  // Basic authentication is base64 already, and a server may quote what it decoded.
  const decoded = Buffer.from(secret, 'base64').toString('latin1');
  const plain = [secret, secret.replaceAll('+', ' '), ...(/^[ -~]{12,}$/.test(decoded) ? [decoded] : [])];
  return [
    ...plain.map((text) => ({ text, shortest })),
    ...base64.map((text) => ({ text, shortest: Math.min(text.length, Math.floor((shortest * 4) / 3) - 1) })),
    { text: Buffer.from(secret).toString('hex'), shortest: shortest * 2 },
  ].map(({ text, shortest }) => ({ text: text.toLowerCase(), shortest }));
}

/** Any echo covers one of a text's evenly spaced samples, so only those are looked up, and then extended both ways. */
function finder(spellings: Spelling[]): (text: string) => Span[] {
  const width = Math.ceil(Math.min(...spellings.map(({ shortest }) => shortest)) / 2);
  const places = new Map<string, [Spelling, number][]>();
  for (const spelling of spellings) {
    for (let at = 0; at + width <= spelling.text.length; at++) {
      const sample = spelling.text.slice(at, at + width);
      places.set(sample, [...(places.get(sample) ?? []), [spelling, at]]);
    }
  }
  return (written) => {
    // This one letter's lower case is two characters long.
    const text = written.replaceAll('İ', '?').toLowerCase();
    const found: Span[] = [];
    for (let at = 0; at + width <= text.length; at += width) {
      for (const [{ text: secret, shortest }, from] of places.get(text.slice(at, at + width)) ?? []) {
        let [back, on] = [0, width];
        while (back < from && text[at - back - 1] === secret[from - back - 1]) back++;
        while (from + on < secret.length && text[at + on] === secret[from + on]) on++;
        if (back + on >= shortest) found.push([at - back, at + on]);
      }
    }
    return found;
  };
}

/** The ways to read a text as one run: whole, and each field's strings in turn, as a stream spreads an answer over events. */
function* viewsOf(text: string): Iterable<[view: string | symbol, Span]> {
  yield [WHOLE_TEXT, [0, text.length]];
  let field = '';
  for (const { index, 1: content = '', 2: colon } of text.matchAll(JSON_STRING)) {
    if (colon) field = content;
    else yield [field, [index + 1, index + 1 + content.length]];
  }
  for (const { index, 0: line, 1: data = '' } of text.matchAll(PLAIN_EVENT))
    yield [PLAIN_EVENTS, [index + line.length - data.length, index + line.length]];
}

function* windowsOf(text: string): Iterable<Span[]> {
  const windows = new Map<string | symbol, { spans: Span[]; length: number }>();
  for (const [view, [start, end]] of viewsOf(text)) {
    const window = windows.get(view) ?? { spans: [], length: 0 };
    windows.set(view, window);
    for (let from = start; from < end; from += WINDOW.length) {
      const to = Math.min(end, from + WINDOW.length);
      // A long span stays in one piece within a window, or an escape could be cut in two.
      window.spans.push([from > start ? (window.spans.pop() as Span)[0] : from, to]);
      window.length += to - from;
      if (window.length < WINDOW.length) continue;
      yield window.spans;
      Object.assign(window, { spans: tailOf(window.spans, WINDOW.overlap), length: WINDOW.overlap });
    }
  }
  // A lone string has been searched as part of the whole text.
  for (const [view, { spans }] of windows) if (view === WHOLE_TEXT || spans.length > 1) yield spans;
}

function tailOf(spans: Span[], length: number): Span[] {
  const tail: Span[] = [];
  for (let left = length, at = spans.length - 1; left > 0; at--) {
    const [start, end] = spans[at] as Span;
    tail.push([Math.max(start, end - left), end]);
    left -= end - start;
  }
  return tail.reverse();
}

function decodeEscape(written: string, ...groups: (string | undefined)[]): string {
  const [unicode, byte, character, percent, hexEntity, decimal, name] = groups;
  const hex = unicode ?? byte ?? percent ?? hexEntity;
  if (hex ?? decimal) return String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number(decimal));
  if (character) return /[a-z]/i.test(character) ? '\n' : character;
  return name ? (ENTITIES.get(name) ?? '?') : written.slice(1);
}

/** Where in the text the characters are that were found in a view of it. An escape is hidden whole or not at all. */
function locate(found: Span[], text: string, spans: Span[], decoding: boolean): Span[] {
  // Each run is a stretch of the text and the length that it has in the view.
  const runs = spans.flatMap(([start, end]) => {
    const parts: [...Span, number][] = [];
    let from = start;
    for (const { index, 0: written } of decoding ? text.slice(start, end).matchAll(ESCAPE) : []) {
      const at = start + index;
      parts.push([from, at, at - from], [at, at + written.length, written === '\0' ? 0 : 1]);
      from = at + written.length;
    }
    return [...parts, [from, end, end - from] as const];
  });
  const echoes = merged(found);
  const located: Span[] = [];
  let [seen, next] = [0, 0];
  for (const [start, end, length] of runs) {
    while ((echoes[next]?.[1] ?? seen + 1) <= seen) next++;
    for (let at = next; (echoes[at]?.[0] ?? seen + length + 1) < seen + Math.max(1, length); at++) {
      const [from, to] = echoes[at] as Span;
      if (length !== end - start) located.push([start, end]);
      else if (length > 0) located.push([start + Math.max(0, from - seen), start + Math.min(length, to - seen)]);
    }
    seen += length;
  }
  return located;
}

function merged(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = apart.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else apart.push([start, end]);
  }
  return apart;
}

function hide(text: string, echoes: Span[]): string {
  let [kept, from] = ['', 0];
  for (const [start, end] of merged(echoes)) {
    kept += text.slice(from, start) + MARK;
    from = end;
  }
  return kept + text.slice(from);
}
