import * as z from 'zod';
import { Count, Name, ReleaseId, Time } from './common.ts';
import { FindingRemedy } from './report.ts';
import { State } from './state.ts';

/** The way out of a no. Each stands for one command. */
export const Remedy = z.enum([
  ...FindingRemedy.options,
  'wait',
  'waive',
  'retry_other',
  'release_in_image',
  'new_version',
  'renew_suite',
  'renew_trust',
  'first_baseline',
  'list_baselines',
]);
export type Remedy = z.infer<typeof Remedy>;

/** One reason to say no, as facts. */
export const Objection = z.strictObject({
  state: State.exclude(['approved']),
  code: z
    .enum([
      'running',
      'verifying',
      'cancelled',
      'findings',
      'wrong_digest',
      'expired',
      'suite_changed',
      'pruned',
      'later_failure',
      'later_push',
      'later_fresh_start',
      'failed_elsewhere',
      'failed_in_production',
      'other_baseline',
      'unscored_elsewhere',
      'unjudged_push',
      'mixed_pushes',
      'comparison_changed',
      'reply_form_changed',
      'out_of_attempts',
      'version_taken',
      'digest_busy',
      'version_busy',
      'no_push',
      'baseline_due',
      'stale_answers',
      'spot_check',
      'unverified',
      'older_algorithm',
      'sampling',
      'not_a_release',
    ])
    .optional()
    .describe('Absent when `reason` says it all.'),
  reason: z.string().optional().describe('The words of a revocation, a refused input or a stopped run.'),
  remedy: Remedy.optional().describe('By default, a retry.'),
  gate: Name.optional(),
  release: ReleaseId.optional().describe('The other release that it concerns.'),
  subjects: z.array(z.string()).optional().describe('The segments, gates, image, version or file that it concerns.'),
  at: Time.optional(),
  count: Count.optional(),
  limit: Count.optional(),
});
export type Objection = z.infer<typeof Objection>;

/** Something that an approval takes on trust, beside its exceptions. */
export const Caveat = z.strictObject({
  code: z.enum(['stand_in', 'unversioned', 'not_applicable', 'reference']),
  gate: Name.optional(),
  reason: z.string().optional(),
});
export type Caveat = z.infer<typeof Caveat>;
