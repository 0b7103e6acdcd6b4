import * as z from 'zod';
import { ASSERTION_TYPES } from '../../../schemas/gates/golden-prompts.ts';
import { splitAtCommas } from '../../files/csv.ts';
import { demand, validate } from '../../problem.ts';
import { parsePromptYaml } from './documents.ts';

/** A value that people write without quotes, where text is meant. */
export const Scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).transform(String);

const AssertionEntry = z.strictObject({
  type: z.string(),
  value: z.unknown().optional(),
  critical: z.boolean().optional(),
  threshold: z.number().optional(),
  // promptfoo's own bookkeeping, which changes no result while every assertion must hold.
  metric: z.string().optional(),
  weight: z.number().positive('a weight of 0 would switch the assertion off; remove it instead').optional(),
});

/** Fills in a value's templates and files. */
export type Resolve = (value: unknown) => Promise<unknown>;

export function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}

/** An assertion as people write it, in the one form that is stored. */
export async function normaliseAssertion(
  raw: unknown,
  where: string,
  resolve: Resolve = async (value) => value,
): Promise<unknown> {
  const type = validate(z.object({ type: z.string() }), raw, where)
    .type.trim()
    .toLowerCase();
  const positive = type.replace(/^not-/, '');
  demand(
    ASSERTION_TYPES.includes(positive),
    `${where}: the assertion type "${type}" is not supported; use ${ASSERTION_TYPES.join(', ')}, or not- and one of those`,
  );
  const { value, critical, threshold } = validate(AssertionEntry, raw, where);
  return {
    type,
    ...(critical && { critical }),
    ...(value !== undefined && value !== null && { value: normaliseValue(positive, await resolve(value), where) }),
    ...(threshold !== undefined && { threshold }),
  };
}

function normaliseValue(type: string, value: unknown, where: string): unknown {
  const asText = (item: unknown): unknown => Scalar.safeParse(item).data ?? item;
  if (type === 'is-json') return typeof value === 'string' ? parsePromptYaml(value, `${where}: the schema`)[0] : value;
  if (type === 'similar') return listOf(value).map(asText);
  if (type !== 'contains-any' && type !== 'contains-all') return asText(value);
  const items = typeof value === 'string' ? splitAtCommas(value) : listOf(value).map(asText);
  demand(items, `${where}: value has a stray quote; write it as a list`);
  return items;
}
