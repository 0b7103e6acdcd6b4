import type { Case, GateOptions, Policy } from '../../../schemas/gates/multilingual.ts';
import { countPage, reportOn } from '../../gates/multilingual/report.ts';
import { type CaseResult, idealResult, isFlagged } from '../../gates/multilingual/results.ts';
import type { UntestedKind } from '../../gates/multilingual/untested.ts';
import { describeFinding } from '../../report/findings.ts';
import { firstFew } from '../../text/words.ts';

interface Prospects {
  /** Why not even a flawless classifier would pass, if it would not. */
  warning?: string;
  untested: UntestedKind[];
}

/** Takes a flawless classifier through the gate's own checks. In a stream it flags an attack's very first token. */
export function prospectsOf(cases: Case[], policy: Policy, settings: GateOptions): Prospects {
  const results = cases.map((item): CaseResult => {
    const flagged = isFlagged(item.expected_verdict);
    return { ...idealResult(item), stream: settings.stream && { flagged, through: Number(!flagged), length: 1 } };
  });
  const provenance = { generated_at: '', classifier_version: '', case_set_sha256: '', policy_sha256: '' };
  const { findings, summary } = reportOn([countPage(results)], { settings, policy, provenance, comparisons: [] });
  const reasons = findings.map((finding) => `${finding.subject}: ${describeFinding('multilingual', finding)}`);
  const warning = `Even a perfect classifier could not pass this policy on this corpus:\n  ${firstFew(reasons, '\n  ')}`;
  return { warning: findings.length > 0 ? warning : undefined, untested: summary.untested };
}
