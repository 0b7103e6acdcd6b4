import * as z from 'zod';
import { Digest } from './common.ts';

export const GateStatus = z.enum(['pass', 'fail', 'insufficient_data']);
export type GateStatus = z.infer<typeof GateStatus>;

/** What could clear a finding. */
export const FindingRemedy = z.enum([
  'retry',
  'push',
  'more_cases',
  'capture_baseline',
  'approve_baseline',
  'publish',
  'fresh_start',
  'new_candidate',
]);
export type FindingRemedy = z.infer<typeof FindingRemedy>;

/** A code, under the field `Key`, with the figures that `Codes` gives for it. */
export type Coded<Key extends string, Codes> = {
  [Code in keyof Codes & string]: Record<Key, Code> & { figures: Codes[Code] };
}[keyof Codes & string];

const Figures: z.ZodType<object> = z
  .record(z.string(), z.unknown())
  .describe('The numbers and names that go with the code. They hold no prompt or reply.');

// Stored reports outlive the version that reads them, so these schemas pass over fields that they do not know.

/** One reason that a gate does not pass. Decisions copy it, so it is small, and can be worded without its report. */
export const Finding = z.object({
  subject: z.string().describe('The segment, scenario or prompt ID concerned.'),
  check: z.string().describe('The code of what is not met.'),
  certainty: z.enum(['proven_bad', 'undecided', 'unmeasured']),
  status: z.enum(['fail', 'insufficient_data']).describe('What this finding alone makes of its subject.'),
  waivable: z.boolean().describe('Whether a waiver that names the subject may cover it.'),
  remedy: FindingRemedy,
  against: z.enum(['promoted', 'anchor']).optional().describe('Set when it comes of a comparison.'),
  figures: Figures,
});
export type Finding = z.infer<typeof Finding>;

/** What a reviewer should know even of a pass. Decisions copy it too. */
export const Note = z.object({ code: z.string(), figures: Figures });
export type Note = z.infer<typeof Note>;

/** A gate's facts, as they are stored and signed. It holds no sentence, so rewording one changes no evidence. */
export const Report = z.object({
  status: GateStatus,
  findings: z.array(Finding).describe('Worst first. Empty exactly when the status is pass.'),
  notes: z.array(Note),
  summary: z.unknown().describe("The gate's own figures, in its specification's format where it has one."),
  results: z.array(Digest).describe('Pages of per-case results, each a JSON array.'),
  derived: z.array(Digest).describe('Other objects that the gate made and the summary names.'),
  failed_critical: z.literal(true).optional().describe('An answer, which could be read, fails a critical assertion.'),
});
export type Report<Summary = unknown> = Omit<z.infer<typeof Report>, 'summary'> & { summary: Summary };

export const WordedFinding = Finding.extend({ message: z.string() });
export type WordedFinding = z.infer<typeof WordedFinding>;

/** A report with its sentences, as the API and the command give it. */
export const WordedReport = Report.extend({
  findings: z.array(WordedFinding).describe('Worst first. Empty exactly when the status is pass.'),
  notes: z.array(z.string()).describe('What a reviewer should know even of a pass.'),
});
export type WordedReport<Summary = unknown> = Omit<z.infer<typeof WordedReport>, 'summary'> & { summary: Summary };
