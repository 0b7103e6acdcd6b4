import { CERTAINTIES, type Conclusion, caveatsOf, conclude, type ReportSubject, type ShownGate } from '../subject.ts';
import type { Html } from '../view.ts';
import { GRADES } from '../words.ts';
import { Findings } from './findings.tsx';
import { GLYPHS, When } from './marks.tsx';
import { Prose } from './text.tsx';

const SHOWN = 5;

const CERTAINTY_MEANINGS = {
  proven_bad: 'the evidence settles it against the candidate',
  undecided: 'chance could put it on either side of the limit',
  unmeasured: 'there was nothing to measure it on',
};

type HrefOf = (gate: ShownGate) => string;

/** What the answer is, why, how sure that is, and what to do next: all that a reader in a hurry needs. */
export function Verdict({ subject, hrefOf }: { subject: ReportSubject; hrefOf: HrefOf }): Html {
  const conclusion = conclude(subject);
  const { state, meaning, until, reasons, takenOnTrust, findings } = conclusion;
  const { label, tone } = GRADES[state];
  const shown = findings.map(({ gate, certainty, ...finding }) => {
    const from = subject.gates.length > 1 ? { name: gate.name, href: hrefOf(gate) } : undefined;
    return { ...finding, grade: certainty, from };
  });
  const caveats = caveatsOf(subject);
  const certainties = CERTAINTIES.filter((certainty) => findings.some((finding) => finding.certainty === certainty));
  return (
    <section class={`verdict ${tone}`}>
      <header>
        <span class="seal" aria-hidden="true">
          {GLYPHS[tone]}
        </span>
        <div>
          <h2>{label}</h2>
          <p>
            {meaning}{' '}
            {until && (
              <>
                The approval ends at <When time={until} />.
              </>
            )}
          </p>
        </div>
      </header>
      {reasons.length + findings.length > 0 && (
        <div class="why">
          {reasons.map((reason) => (
            <p class="reason">
              <b>Reason:</b> <Prose text={reason} />
            </p>
          ))}
          {findings.length > 0 && <Findings findings={shown} shown={SHOWN} />}
          <p class="muted">{certainties.map((each) => `${GRADES[each].label}: ${CERTAINTY_MEANINGS[each]}. `)}</p>
        </div>
      )}
      {takenOnTrust.length > 0 && (
        <div class="why">
          {takenOnTrust.map((line) => (
            <p class="reason">
              <b>Taken on trust:</b> {line}
            </p>
          ))}
        </div>
      )}
      <Next conclusion={conclusion} hrefOf={hrefOf} />
      {caveats.length > 0 && (
        <footer>
          <Prose text={caveats.join(' ')} />
        </footer>
      )}
    </section>
  );
}

function Next({ conclusion: { advice, next }, hrefOf }: { conclusion: Conclusion; hrefOf: HrefOf }): Html {
  if (advice.length === 0 && !next) return null;
  return (
    <div class="next">
      <h3>What to do next</h3>
      {advice.map(({ gate, text }) => (
        <p>
          {text} <a href={hrefOf(gate)}>See the figures of {gate.name}</a>
        </p>
      ))}
      {next && (
        <p>
          <code class="command">{next.command}</code> <span class="muted">Who: {next.who}.</span>
        </p>
      )}
    </div>
  );
}
