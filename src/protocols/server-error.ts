import { BadReply, type FailureCode } from '../calls/failures.ts';
import { safeReason } from './reason.ts';

/** An error as servers report one, whichever of the usual shapes it came in. */
interface ServerError {
  /** Its code, type and status, in lower case. */
  tags: string[];
  message: string;
}

const FILTER_TAG = /^(content_filter|(image_)?content_policy_violation|invalid_prompt|bio_policy)$/;
/** Anthropic and LiteLLM have no code for it. */
const FILTER_MESSAGE = /blocked by content filtering policy|ContentPolicyViolationError/;
/** 3036 is Workers AI's spent allowance. Gemini speaks of billing in every 429, so the message alone is no guide. */
const NO_CREDIT_TAG = /^(insufficient_quota|billing_\w+|budget_exceeded|3036)$/;
const NO_CREDIT_MESSAGE = /credit balance is too low/;
const PARAMETER_TAG = /^(unsupported|unknown)_(parameter|value)$/;
const OVERLOAD_TAG =
  /overload|rate_limit|server_error|unavailable|resource_exhausted|^(api_error|timeout_error|internal(servererror)?|408|429|5\d\d)$/;
const OVERLOAD_MESSAGE = /\boverloaded\b|\brate limit/i;

/** Why a reply with this status is no answer, with the server's reason if it refused the request. */
export function failureOfStatus(status: number, body: string, request: string): BadReply {
  const { tags, message } = errorInText(body) ?? { tags: [], message: '' };
  let code: FailureCode = `http_${status}`;
  if (status < 500 && tags.some((tag) => PARAMETER_TAG.test(tag))) code = 'refused_parameter';
  if (status === 402 || tags.some((tag) => NO_CREDIT_TAG.test(tag)) || NO_CREDIT_MESSAGE.test(message))
    code = 'no_credit';
  // Past this range the model may have run, and a server that fails on its output tends to quote it.
  const reason = status >= 400 && status < 500 ? safeReason(message, request) : '';
  return new BadReply(code, reason ? `status ${status} (${reason})` : `status ${status}`, reason || undefined);
}

/** Whether a body says that a content filter refused the prompt or the answer. */
export function isFilterError(body: unknown): boolean {
  const error = errorIn(body);
  return Boolean(error && (error.tags.some((tag) => FILTER_TAG.test(tag)) || FILTER_MESSAGE.test(error.message)));
}

/** A server that has sent its 200 can report an overload only in the body. */
export function overloadIn(bodies: unknown[]): BadReply | undefined {
  const isOverload = ({ tags, message }: ServerError): boolean =>
    tags.some((tag) => OVERLOAD_TAG.test(tag)) || OVERLOAD_MESSAGE.test(message);
  const errors = bodies.flatMap((body) => errorIn(body) ?? []);
  return errors.some(isOverload) ? new BadReply('overloaded', 'the reply reports an overload') : undefined;
}

export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Where the status says that a body is an error, it need not say so itself. A page of HTML gives no reason. */
function errorInText(text: string): ServerError | undefined {
  const body = jsonOrText(text);
  if (typeof body === 'string') return body.includes('<') ? undefined : { tags: [], message: body };
  const first = Array.isArray(body) ? body[0] : body;
  return errorIn(first) ?? errorIn({ error: first?.errors?.[0] ?? first?.detail?.[0]?.msg ?? first?.detail ?? first });
}

export function errorIn(body: unknown): ServerError | undefined {
  const { error, response, type, error_type } = Object(body);
  const found = error || response?.error || (type === 'error' && body);
  if (!found) return undefined;
  const { code, type: kind, status, message = found } = Object(found);
  const tags = [code, kind, status, error_type].filter((tag) => typeof tag === 'string' || typeof tag === 'number');
  return { tags: tags.map((tag) => `${tag}`.toLowerCase()), message: typeof message === 'string' ? message : '' };
}
