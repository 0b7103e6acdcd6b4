import * as z from 'zod';
import { Digest } from './common.ts';

export const GateStatus = z.enum(['pass', 'fail', 'insufficient_data']);
export type GateStatus = z.infer<typeof GateStatus>;

/** What could clear a finding. */
export const Remedy = z.enum([
  'retry',
  'push',
  'more_cases',
  'capture_baseline',
  'approve_baseline',
  'publish',
  'new_candidate',
]);
export type Remedy = z.infer<typeof Remedy>;

/** One reason that a gate does not pass. Findings reach gate answers and logs, so they hold no corpus text. */
export const Finding = z.strictObject({
  subject: z.string().describe('The segment, scenario or prompt ID concerned.'),
  check: z.string(),
  certainty: z.enum(['proven_bad', 'undecided', 'unmeasured']),
  status: z.enum(['fail', 'insufficient_data']).describe('What this finding alone makes of its subject.'),
  message: z.string(),
  waivable: z.boolean().describe('Whether an exception that names the subject may cover it.'),
  remedy: Remedy.optional(),
  against: z.enum(['promoted', 'anchor']).optional().describe('Set when it comes of a comparison.'),
});
export type Finding = z.infer<typeof Finding>;

export const Report = z.strictObject({
  status: GateStatus,
  findings: z.array(Finding).describe('Worst first. Empty exactly when the status is pass.'),
  notes: z.array(z.string()).describe('What a reviewer should know even of a pass; the decision repeats them.'),
  summary: z.unknown().describe("The gate's own figures, in its specification's format where it has one."),
  results: z.array(Digest).describe('Pages of per-case results, each a JSON array.'),
});
export type Report<Summary = unknown> = Omit<z.infer<typeof Report>, 'summary'> & { summary: Summary };
