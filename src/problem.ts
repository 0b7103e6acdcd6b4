import type * as z from 'zod';
import { firstFew } from './text/words.ts';

export const HTTP_STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unavailable: 503,
} as const;

export type ProblemCode = keyof typeof HTTP_STATUS;

/** A fault with a message meant for the user. `unavailable` may pass; the others are the input's own. */
export class Problem extends Error {
  constructor(
    readonly problem: ProblemCode,
    message: string,
  ) {
    super(message);
  }
}

/** Errors lose their class between Durable Objects but keep their fields, so this goes by the field. */
export function isProblem(error: unknown): error is Problem {
  return error instanceof Error && 'problem' in error && Object.hasOwn(HTTP_STATUS, String(error.problem));
}

export function isRefusal(error: unknown, code: ProblemCode): boolean {
  return isProblem(error) && error.problem === code;
}

/** A `catch` handler that turns one kind of refusal into undefined, and throws anything else. */
export function ignoreRefusal(code: ProblemCode): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, code)) throw error;
  };
}

/** Whether trying again with the same input is pointless. */
export function isPermanent(error: unknown): error is Problem {
  return isProblem(error) && error.problem !== 'unavailable';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Refuses the input unless the condition holds. */
export function demand(condition: unknown, message: string, code: ProblemCode = 'invalid'): asserts condition {
  if (!condition) throw new Problem(code, message);
}

/** Checks a value against its schema; the refusal names `what` and the offending fields. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length ? `${path.join('.')}: ${message}` : message,
  );
  throw new Problem('invalid', `${what}: ${firstFew(faults, '; ')}`);
}
