import type { ListedBaseline } from '../../../schemas/baseline.ts';
import { type GoldenComparison, PromptResult } from '../../../schemas/gates/golden-report.ts';
import { type BaselineDiff, diffBaselines } from '../../baselines/diff.ts';
import type { Client } from '../../client/client.ts';
import { WHOLE_SET } from '../../gates/golden/findings.ts';
import { validate } from '../../problem.ts';
import { points } from '../../report/golden/sentences.ts';
import { percent } from '../../text/numbers.ts';
import { firstFew } from '../../text/words.ts';
import { connect } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';
import { type BaselineFlags, describeBaseline, findBaseline } from './baselines.ts';

const SHOWN_CHARACTERS = 60;

export async function diffCommand(first = 'anchor', second: string | undefined, flags: BaselineFlags): Promise<void> {
  const client = await connect(flags);
  const from = await findBaseline(client, flags.gate, first);
  const to = await findBaseline(client, flags.gate, second);
  const diff = diffBaselines(await resultsOf(client, from), await resultsOf(client, to));
  const parts = [
    `From ${describeBaseline(from)}\nTo   ${describeBaseline(to)}`,
    from.setup !== to.setup && 'They were taken with different prompts, assertions or sampling settings.',
    diff.added.length > 0 && `Added prompts: ${firstFew(diff.added)}`,
    diff.removed.length > 0 && `Removed prompts: ${firstFew(diff.removed)}`,
    diff.change && describeChange(diff.change),
    diff.change && describeLosses(diff.change),
    describeMoves(diff.most_moved),
  ];
  answer(flags, { from, to, ...diff }, parts.filter(Boolean).join('\n\n'));
}

async function resultsOf(client: Client, { release: id, gate }: ListedBaseline): Promise<PromptResult[]> {
  const results: PromptResult[] = [];
  for (let cursor: string | undefined = '0.0'; cursor; ) {
    const page: { results: unknown[]; cursor?: string } = await client.call('getResults', {
      id,
      query: { gate, cursor, limit: 25 },
    });
    results.push(...page.results.map((result) => validate(PromptResult, result, `the results of ${id}`)));
    cursor = page.cursor;
  }
  return results;
}

function describeChange(change: GoldenComparison): string {
  const rows = [{ ...change, segment: WHOLE_SET }, ...change.segments].map((each) => {
    const rates = [each.reference_pass_rate, each.pass_rate].map(percent);
    return [each.segment, String(each.prompts), ...rates, points(each.drop), verdictOf(each)];
  });
  return formatTable({ columns: ['segment', 'prompts', 'passed before', 'passed after', 'drop', ''], rows });
}

function describeLosses({ losses }: GoldenComparison): string {
  const rows = losses.map((loss) => [loss.id, loss.p.toPrecision(2), verdictOf(loss)]);
  return rows.length > 0 ? formatTable({ columns: ['passes less often', 'p', ''], rows }) : '';
}

function describeMoves(moves: BaselineDiff['most_moved']): string {
  const start = (text: string): string => [...text.replace(/\s+/g, ' ')].slice(0, SHOWN_CHARACTERS).join('');
  const rows = moves.map(({ id, distance, p, from, to }) => {
    return [id, distance.toFixed(3), p.toFixed(3), start(from), start(to)];
  });
  const columns = ['moved most', 'distance', 'p', 'usual answer before', 'after'];
  return rows.length > 0 ? formatTable({ columns, rows }) : '';
}

function verdictOf({ significant }: { significant: boolean }): string {
  return significant ? 'significantly worse' : '';
}
