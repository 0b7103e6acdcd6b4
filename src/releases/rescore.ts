import type { Digest } from '../../schemas/common.ts';
import type { Finding, GateStatus } from '../../schemas/report.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { sha256 } from '../evidence/digest.ts';
import { RECORD } from '../evidence/formats.ts';
import type { Objects } from '../evidence/objects.ts';
import { peek, readEnvelope } from '../evidence/signed.ts';
import { evaluateAttempt } from '../gates/evaluation.ts';
import { memoryWorkspace } from '../workflow/workspace.ts';

export type Rescored = { status: GateStatus; worst?: Finding } | { status: 'unanswered'; calls: number };

class Unanswered extends Error {
  constructor(readonly calls: number) {
    super();
  }
}

/** What a record's answers would come to under other settings. It asks nothing, signs nothing and approves nothing. */
export async function rescore(record: Digest, settings: GateSettings, objects: Objects): Promise<Rescored> {
  const attempt = peek(RECORD, await readEnvelope(objects, record));
  const { inherits, pushes, comparisons } = attempt.pins;
  const anchor = settings.anchor ? [{ role: 'anchor', record: settings.anchor } as const] : [];
  const compared = [...comparisons.filter(({ role }) => role !== 'anchor'), ...anchor];
  const pins = { inherits: [...inherits, record], pushes, comparisons: compared };
  try {
    const { report } = await evaluateAttempt({ ...attempt, pins }, settings, {
      objects,
      workspace: memoryWorkspace(),
      keep: async (bytes) => sha256(bytes),
      async chunksFor(round, lacks) {
        const lacking = new Set<string>();
        for (const page of round.pages) for (const { key } of await page()) if (lacks(key)) lacking.add(key);
        if (lacking.size > 0) throw new Unanswered(lacking.size);
        return [];
      },
    });
    return { status: report.status, worst: report.findings[0] };
  } catch (error) {
    if (error instanceof Unanswered) return { status: 'unanswered', calls: error.calls };
    throw error;
  }
}
