import { render } from './document.tsx';
import { Evidence } from './parts/evidence.tsx';
import { GateFigures, GateHeading } from './parts/gate.tsx';
import { Filters, Lines } from './parts/results.tsx';
import { Verdict } from './parts/verdict.tsx';
import { queryOf } from './paths.ts';
import { Results } from './results.ts';
import { isReported, type ReportedGate, type ReportSubject } from './subject.ts';
import { type Filter, type Html, SEARCH } from './view.ts';
import { count } from './words.ts';

const MOST_RESULTS = 2000;

/** Filters and pages the results that the file holds. Where scripts are blocked, they all show. */
const SCRIPT = `
for (const card of document.querySelectorAll('[data-results]')) {
  const form = card.querySelector('form');
  const rows = [...card.querySelectorAll('.results > details')];
  const [previous, next] = card.querySelectorAll('.pager button');
  let first = 0;
  const passes = (row, [column, value]) => column === '${SEARCH}'
    ? row.querySelector('bdi').textContent.toLowerCase().includes(value.toLowerCase())
    : !value || row.querySelector('[data-column=' + column + ']').textContent === value;
  const show = (from) => {
    first = from;
    const filter = [...new FormData(form)];
    const found = rows.filter((row) => filter.every((entry) => passes(row, entry)));
    const page = found.slice(first, first + 25);
    for (const row of rows) row.hidden = !page.includes(row);
    card.querySelector('output').value =
      found.length ? first + 1 + ' to ' + (first + page.length) + ' of ' + found.length : 'None';
    previous.disabled = first === 0;
    next.disabled = first + 25 >= found.length;
  };
  form.oninput = () => show(0);
  form.onsubmit = (event) => event.preventDefault();
  previous.onclick = () => show(first - 25);
  next.onclick = () => show(first + 25);
  addEventListener('click', ({ target }) => {
    const link = target.closest('a[href="#' + card.id + '"]');
    if (!link) return;
    const filter = new URLSearchParams(link.dataset.filter);
    for (const field of form.elements) field.value = filter.get(field.name) ?? '';
    show(0);
  });
  show(0);
}`;

/** One file that needs no server and no network. */
export function reportHtml(subject: ReportSubject): Promise<string> {
  const main = (
    <>
      <h1>
        <bdi>{subject.title}</bdi>
      </h1>
      <Verdict subject={subject} hrefOf={({ name }) => `#gate-${name}`} />
      {subject.gates.map((gate) => (
        <>
          <h2 id={`gate-${gate.name}`}>
            <GateHeading gate={gate} subject={subject} />
          </h2>
          {isReported(gate) ? <GateReport gate={gate} subject={subject} /> : <p class="muted">There is no report.</p>}
        </>
      ))}
      {subject.link && (
        <p>
          <a href={subject.link}>Open this release in the web view</a>
        </p>
      )}
      <Evidence subject={subject} />
    </>
  );
  return render({ title: subject.title, main, script: SCRIPT });
}

async function GateReport({ gate, subject }: { gate: ReportedGate; subject: ReportSubject }): Promise<Html> {
  const id = `results-${gate.name}`;
  const results = subject.objects && new Results(gate, subject.objects, subject.withText);
  const { rows, total } = (await results?.sample(MOST_RESULTS)) ?? { rows: [], total: 0 };
  const linkTo = (filter: Filter): Record<string, string> =>
    total > 0 ? { href: `#${id}`, 'data-filter': queryOf(filter) } : {};
  const held = rows.length < total ? `This file holds ${count(rows.length)} of ${count(total)}, shared evenly. ` : '';
  return (
    <>
      <GateFigures gate={gate} subject={subject} linkTo={linkTo} />
      {!results && gate.report.results.length > 0 && (
        <p class="muted">This file lists no results, since the token that it was made with lacks the corpus scope.</p>
      )}
      {results && total > 0 && (
        <section class="card" id={id} data-results>
          <h3>{results.listing.title}</h3>
          <p class="lead">
            {held}
            <a
              download={`${gate.name}.csv`}
              href={`data:text/csv;base64,${Buffer.from(results.csv(rows)).toString('base64')}`}
            >
              Export {count(rows.length)} as CSV
            </a>
          </p>
          <Filters facets={results.listing.facets(gate.report)} filter={{}} />
          <Lines listing={results.listing} results={rows.map(({ result }) => result)} withText={results.withText} />
          <div class="pager">
            <output />
            <button type="button">Previous</button>
            <button type="button">Next</button>
          </div>
        </section>
      )}
    </>
  );
}
