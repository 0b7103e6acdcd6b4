import type { EpisodeChecks } from '../../../schemas/gates/episodes.ts';
import type { FindingRemedy, GateStatus, Report } from '../../../schemas/report.ts';
import { candidateOf, checkDistinctIds, checkDomains, findGaps } from './checks/integrity.ts';
import { type Received, receive, type Submitted } from './deliveries.ts';
import { findingsOf, specifiedFindings } from './findings.ts';
import { type AuditContext, type CheckResults, judge, violationsIn } from './judge.ts';
import { writeTable } from './parquet/write.ts';
import type { EpisodePolicy } from './policy.ts';
import type { Population } from './population.ts';
import { examplesOf } from './results.ts';
import { type AuditSummary, derivedObjects, type EvidenceFiles, type Gap, SCHEMA_VERSION } from './summary.ts';

const STATUS = { pass: 'PASS', fail: 'FAIL', insufficient_data: 'INSUFFICIENT_DATA' } as const;

interface Audit {
  policy: EpisodePolicy;
  population: Population;
  checks: EpisodeChecks;
  deliveries: Submitted[];
  /** What the episodes must be bound to, where that is known. */
  candidate?: string;
  image?: string;
  evidence: Omit<EvidenceFiles, 'written_tables'>;
  /** The evidence that the caller has found to be missing. */
  gaps: Gap[];
  /** The remedy for missing episodes. By default, a push. */
  toFill?: FindingRemedy;
  /** A table that is written from events goes on in another file past this size. */
  tableFileBytes: number;
}

/** The specification's audit and our checks beyond it. It is the same for a release and for `check episodes`. */
export async function audit(inputs: Audit, context: AuditContext): Promise<Report<AuditSummary>> {
  const { policy, population, checks, image } = inputs;
  const received = population.rows > 0 ? await receive(inputs.deliveries, population, image, context) : NO_POPULATION;
  const { table, rounded, file, index } = received;
  const { candidate, gaps: lacking } = await checkIntegrity(received, inputs, context);

  const judged: CheckResults =
    table && lacking.length === 0
      ? await judge({ table, rounded }, { ...policy, ...checks }, context)
      : await context.step('violations', async () => {
          return { breaches: table ? violationsIn(context.scratch, table) : [], bad: [], gaps: [], notes: [] };
        });
  const { pointers, pages } = table
    ? await examplesOf(judged, rounded ?? table, index, context)
    : { pointers: [], pages: [] };
  const written = table && !file ? await writeTable(table, context, inputs.tableFileBytes) : [];

  const gaps = [...inputs.gaps, ...lacking, ...judged.gaps];
  const findings = findingsOf(judged.breaches, pointers, gaps, inputs.toFill ?? 'push');
  const status = statusOf(judged, gaps);
  const { policy_version, sha256: policy_sha256, ...thresholds } = policy;
  const summary: AuditSummary = {
    schema_version: SCHEMA_VERSION,
    status: STATUS[status],
    policy_version,
    policy_sha256,
    candidate_sha256: candidate,
    sandbox_image_digest: image ?? null,
    population_manifest_sha256: population.sha256,
    episodes_sha256: file ?? (written.length === 1 ? (written[0] as string) : null),
    expected_episode_count: population.rows,
    observed_episode_count: table?.rows ?? 0,
    findings: specifiedFindings(judged.breaches, pointers, gaps),
    thresholds,
    evidence: { ...inputs.evidence, written_tables: written },
    ...judged.figures,
  };
  return {
    status,
    findings,
    notes: [...received.notes, ...judged.notes],
    summary,
    results: pages,
    derived: derivedObjects(summary),
  };
}

const NO_POPULATION: Received = {
  index: [],
  notes: [],
  gaps: [{ check: 'population', figures: {}, remedy: 'publish' }],
};

/** In the specification's order, which settles whether a table with two faults is invalid or insufficient. */
async function checkIntegrity(
  { table, index, gaps }: Received,
  { population, candidate: expected }: Audit,
  { step, scratch }: AuditContext,
): Promise<{ candidate: string | null; gaps: Gap[] }> {
  if (!table) return { candidate: null, gaps: gaps.length > 0 ? gaps : [{ check: 'missing_episodes', figures: {} }] };
  await step('ids', async () => {
    checkDistinctIds(scratch, table);
    return null;
  });
  const candidate = candidateOf(table, index.length > 0, expected);
  const found = await step('gaps', async () => {
    const lacking = [...gaps, ...findGaps(scratch, table, population)];
    if (lacking.length === 0) checkDomains(scratch, table);
    return lacking;
  });
  return { candidate, gaps: found };
}

/** A breach fails the audit whatever else is missing, but only once the whole population has been judged. */
function statusOf({ figures, breaches }: CheckResults, gaps: Gap[]): GateStatus {
  if (!figures) return 'insufficient_data';
  if (breaches.length > 0) return 'fail';
  return gaps.length > 0 ? 'insufficient_data' : 'pass';
}
