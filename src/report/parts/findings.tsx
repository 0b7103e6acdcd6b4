import type { WordedFinding } from '../../../schemas/report.ts';
import { groupBy } from '../../lists.ts';
import { capitalised, clip } from '../../text/words.ts';
import type { Html } from '../view.ts';
import { count, type Grade } from '../words.ts';
import { FirstOf } from './layout.tsx';
import { Badge } from './marks.tsx';
import { Prose } from './text.tsx';

const MOST_SUBJECTS = 200;
const MOST_OF_A_SUBJECT = 8;
const MOST_CHARACTERS = 1000;

interface ShownFinding extends Pick<WordedFinding, 'subject' | 'message'> {
  grade: Grade;
  /** The gate, where findings of several are mixed. */
  from?: { name: string; href: string };
}

/** One entry a subject, led by its worst finding. */
export function Findings({ findings, shown }: { findings: ShownFinding[]; shown: number }): Html {
  const subjects = [...groupBy(findings, ({ from, subject }) => `${from?.name} ${subject}`).values()];
  const show = (some: ShownFinding[][]): Html => <ul class="findings">{some.map(entryOf)}</ul>;
  return (
    <>
      <FirstOf items={subjects.slice(0, MOST_SUBJECTS)} shown={shown} show={show} />
      {subjects.length > MOST_SUBJECTS && (
        <p class="muted">The report's JSON has the findings on {count(subjects.length - MOST_SUBJECTS)} more.</p>
      )}
    </>
  );
}

function entryOf(findings: ShownFinding[]): Html {
  const [{ grade, subject, from, message }, ...others] = findings as [ShownFinding, ...ShownFinding[]];
  return (
    <li>
      <Badge grade={grade} />
      <div>
        <p>
          {from && (
            <>
              <a href={from.href}>{from.name}</a> /{' '}
            </>
          )}
          <b>
            <bdi>{subject}</bdi>
          </b>{' '}
          <span>{sentence(message)}</span>
        </p>
        {others.length > 0 && (
          <details class="more">
            <summary>{count(others.length, 'more finding')}</summary>
            {others.slice(0, MOST_OF_A_SUBJECT).map((other) => (
              <p>
                <Badge grade={other.grade} /> {sentence(other.message)}
              </p>
            ))}
            {others.length > MOST_OF_A_SUBJECT && <p class="muted">junit.xml and the report's JSON have them all.</p>}
          </details>
        )}
      </div>
    </li>
  );
}

function sentence(message: string): Html {
  return <Prose text={capitalised(clip(message, MOST_CHARACTERS)).replace(/(?<![.…])$/, '.')} />;
}
