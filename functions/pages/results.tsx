import { ROUTES } from '../../schemas/api.ts';
import { demand, validate } from '../../src/problem.ts';
import { Filters, Lines } from '../../src/report/parts/results.tsx';
import { resultsPath } from '../../src/report/paths.ts';
import { Results } from '../../src/report/results.ts';
import { type Filter, type Html, SEARCH } from '../../src/report/view.ts';
import { count } from '../../src/report/words.ts';
import { toBytes } from '../../src/text/utf8.ts';
import { show, type Visit } from './frame.tsx';
import { breadcrumbsTo, openGate, openRelease } from './subject.ts';

const ROWS = 50;

export async function resultsPage(visit: Visit): Promise<Response> {
  const subject = await openRelease(visit);
  const { status, objects, withText } = subject;
  const gate = await openGate(visit, subject);
  const results = new Results(gate, objects, withText);
  const { listing } = results;
  const facets = listing.facets(gate.report);
  const query = visit.req.query();
  const filter = Object.fromEntries(
    [...Object.keys(facets), SEARCH].flatMap((key) => (query[key] ? [[key, query[key]]] : [])),
  );

  if (query.csv) {
    const quoted = query.csv === 'with-text';
    demand(withText || !quoted, 'exporting text needs a token with the scope corpus', 'forbidden');
    return download(new Results(gate, objects, quoted), filter);
  }

  const cursor = validate(ROUTES.getResults.query.shape.cursor, query.cursor, 'the cursor in the address');
  const { rows, next } = await results.from(cursor, ROWS, filter);
  const link = (text: string, more: Filter): Html => (
    <a class="button" href={resultsPath(status, gate.name, { ...filter, ...more })}>
      {text}
    </a>
  );
  const main = (
    <>
      <header class="title">
        <h1>{listing.title}</h1>
        {link('Export as CSV', { csv: 'plain' })}
        {withText && listing.textCells && link('Export with text', { csv: 'with-text' })}
      </header>
      <section class="card">
        <h2 class="unseen">Results</h2>
        <Filters facets={facets} filter={filter}>
          <input type="hidden" name="gate" value={gate.name} />
          <button type="submit" class="primary">
            Filter
          </button>
        </Filters>
        {rows.length > 0 && <Lines listing={listing} results={rows.map(({ result }) => result)} withText={withText} />}
        <p class="pager">
          <span>{rows.length > 0 ? `${count(rows.length)} on this page` : 'There are none.'}</span>
          {query.cursor && link('First page', {})}
          {next && link('Next page', { cursor: next })}
        </p>
      </section>
    </>
  );
  return show(visit, {
    title: `${listing.title} of ${status.release}`,
    breadcrumbs: breadcrumbsTo(gate, subject),
    main,
  });
}

/** Streamed, so that only one page of results is in memory. */
function download(results: Results, filter: Filter): Response {
  const pieces = results.export(filter);
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(toBytes(value));
    },
  });
  const disposition = `attachment; filename="${results.gate.name}.csv"`;
  return new Response(body, {
    headers: { 'content-type': 'text/csv; charset=utf-8', 'content-disposition': disposition },
  });
}
