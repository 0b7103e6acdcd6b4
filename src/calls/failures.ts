/**
 * Whose fault a failure is, which decides what happens next.
 * - `candidate`: it stands, and is never asked again.
 * - `transient`: it is tried again within the run. Once the tries are spent, it is no answer.
 * - `setup`: it stops the run, and says nothing of the candidate.
 * - `no_answer`: the case is unmeasured, and a retry may ask again.
 */
export type FailureKind = 'candidate' | 'transient' | 'setup' | 'no_answer';

/** The one table of failures. A status that it does not list is transient from 500 up, and otherwise no answer. */
const FAILURES = {
  too_large: 'candidate',
  not_utf8: 'candidate',
  bad_json: 'candidate',
  wrong_schema: 'candidate',
  wrong_count: 'candidate',
  error_reply: 'candidate',
  unknown_label: 'candidate',
  bad_score: 'candidate',
  bad_stream: 'candidate',
  broken_stream: 'candidate',
  ended_early: 'candidate',
  bad_events: 'candidate',
  wrong_episode: 'candidate',
  incomplete_telemetry: 'candidate',

  connection: 'transient',
  overloaded: 'transient',
  http_408: 'transient',
  http_409: 'transient',
  http_429: 'transient',

  http_401: 'setup',
  http_403: 'setup',
  no_credit: 'setup',
  refused_parameter: 'setup',

  timeout: 'no_answer',
  wrong_media_type: 'no_answer',
  wrong_version: 'no_answer',
  wrong_image: 'no_answer',
  no_version: 'no_answer',
  bad_vector: 'no_answer',
  never_asked: 'no_answer',
} as const satisfies Record<string, FailureKind>;

export type FailureCode = keyof typeof FAILURES | `http_${number}`;

export function kindOf(code: FailureCode): FailureKind {
  return FAILURES[code as keyof typeof FAILURES] ?? (code.startsWith('http_5') ? 'transient' : 'no_answer');
}

/**
 * Whether this many faults of the set-up in a row, ending in this one, stop a run. A firewall may refuse single
 * prompts with 401 or 403, so those must reach `patience`.
 */
export function stopsRun(code: FailureCode, inARow: number, patience: number): boolean {
  return kindOf(code) === 'setup' && (inARow >= patience || !code.startsWith('http_'));
}

/** Why a request brought no answer. Every part but the stored reply may be shown to anyone: none quotes a prompt or reply. */
export class BadReply extends Error {
  constructor(
    readonly code: FailureCode,
    message: string = code,
    /** What the server said or named, with no words of ours. */
    readonly detail?: string,
  ) {
    super(message);
  }
}

/** A filter answers in the model's place, so its reply does not show which model is behind it, or that any is. */
export function onlyFiltered(): BadReply {
  return new BadReply('no_version', 'a content filter answered, and names no version');
}
