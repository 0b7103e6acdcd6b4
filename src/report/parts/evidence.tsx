import type { Exception } from '../../../schemas/exception.ts';
import type { DecisionSummary } from '../../../schemas/release.ts';
import { capitalised, firstFew } from '../../text/words.ts';
import type { ReportSubject } from '../subject.ts';
import type { Html } from '../view.ts';
import { Card, Facts, Grid } from './layout.tsx';
import { Badge, Hash, When } from './marks.tsx';

/** What a release is, what was tried and excepted, how long that holds, and who signed for it. */
export function Evidence({ subject: { status, decision } }: { subject: ReportSubject }): Html {
  const candidate = (status ?? decision)?.candidate;
  if (!candidate) return null;
  const when = (time?: string): Html | undefined => (time ? <When time={time} /> : undefined);
  const identity = {
    Version: <bdi>{candidate.version}</bdi>,
    Digest: <code>{candidate.digest}</code>,
    'Sandbox image': candidate.sandbox_image && <code>{candidate.sandbox_image}</code>,
  };
  const dates = {
    Submitted: when(status?.submitted_at),
    Decided: when(decision?.issued_at),
    'Oldest observation': when(decision?.evidence.since),
    'Evidence expires': when(decision?.evidence.not_after),
    'Decision expires': when(decision?.not_after),
    Promoted: when(status?.promoted_at),
    'In production': status?.in_production ? 'Now' : undefined,
    Replaced: when(status?.replaced_at),
    'Rollback window ends': when(status?.rollback_until),
  };
  return (
    <>
      <h2>Evidence</h2>
      {decision && <Attempts decision={decision} />}
      {decision && <Exceptions exceptions={decision.exceptions} />}
      <Card title="Candidate and expiry">
        <Facts facts={identity} />
        <Facts facts={dates} />
      </Card>
      {decision && <Chain decision={decision} />}
    </>
  );
}

function Attempts({ decision }: { decision: DecisionSummary }): Html {
  const rows = decision.attempts.map(({ attempt, gate, release, started_at, status, changed_since_failure }) => [
    gate,
    <bdi>{release}</bdi>,
    <When time={started_at} />,
    <Badge grade={status ?? 'pending'} />,
    changed_since_failure ? changed_since_failure.join(', ') || 'nothing' : '-',
    attempt,
  ]);
  const columns = ['Gate', 'Release', 'Started', 'Outcome', 'Changed since a failure', 'Log entry'];
  return (
    <Card title="Attempts" lead="Every run of this candidate, under any release ID. An answer, once given, stands.">
      <Grid label="Attempts" columns={columns} rows={rows} />
    </Card>
  );
}

function Exceptions({ exceptions }: { exceptions: Exception[] }): Html {
  const rows = exceptions.map((exception) => [
    exception.gate,
    exception.kind === 'waiver'
      ? `Waiver for ${firstFew(exception.segments, ', ', 50)}`
      : `Fresh start after log entry ${exception.through}`,
    <bdi>{exception.reason}</bdi>,
    <When time={exception.not_after} />,
  ]);
  return (
    <Card title="Exceptions" lead={rows.length > 0 ? 'Risks that the risk role has signed for.' : 'There are none.'}>
      {rows.length > 0 && <Grid label="Exceptions" columns={['Gate', 'Exception', 'Reason', 'Expires']} rows={rows} />}
    </Card>
  );
}

function Chain({ decision }: { decision: DecisionSummary }): Html {
  const { object, key, issued_at, receipts } = decision;
  const gateOf = (record: string): string | undefined => decision.attempts.find((each) => each.record === record)?.gate;
  const links = [...receipts, { what: 'decision', object, role: 'verifier', key, signed_at: issued_at }];
  return (
    <Card title="Chain of evidence" lead="The verifier checked each signature, and replayed each record.">
      <ol class="chain">
        {links.map((link) => (
          <li>
            <b>
              {capitalised(link.what)} <small>{gateOf(link.object)}</small>
            </b>
            <span>
              {link.role} key <code>{link.key}</code>
            </span>
            <When time={link.signed_at} />
            <Hash digest={link.object} />
          </li>
        ))}
      </ol>
    </Card>
  );
}
