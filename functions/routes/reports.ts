import { bucketOf } from '../../durable-objects/env.ts';
import { withFigures } from '../../src/baselines/history.ts';
import { gateFor } from '../../src/gates/index.ts';
import { gateOf, pageResults, readReport } from '../../src/gates/reports.ts';
import { demand } from '../../src/problem.ts';
import { wordReport } from '../../src/report/findings.ts';
import type { Handlers } from '../router.ts';

export const reportRoutes = {
  async getReport({ project, params, query, env }) {
    const gate = gateOf(await project.status(params.id), query.gate);
    return wordReport(gate.kind, await readReport(bucketOf(env, params.project), gate));
  },

  async getResults({ project, params, query, env, token }) {
    const gate = gateOf(await project.status(params.id), query.gate);
    const mayRead = !gateFor(gate.kind).resultsHoldText || token?.scopes.includes('corpus');
    demand(mayRead, `these results quote prompts, and the token ${token?.name} lacks the scope corpus`, 'forbidden');
    const bucket = bucketOf(env, params.project);
    const matches = ({ passed }: { passed?: boolean }): boolean =>
      !query.failed || (query.failed === 'true') !== passed;
    const { rows, cursor } = await pageResults(bucket, (await readReport(bucket, gate)).results, query, matches);
    return { results: rows.map(({ result }) => result), cursor };
  },

  async listBaselines({ project, params, query, env }) {
    return withFigures(await project.baselines(query), bucketOf(env, params.project));
  },
} satisfies Partial<Handlers>;
