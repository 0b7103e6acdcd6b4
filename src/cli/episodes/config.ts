import * as z from 'zod';
import { Endpoint } from '../../../schemas/endpoint.ts';
import { EpisodeOptions } from '../../../schemas/gates/episodes.ts';
import { CommonSettings } from '../../../schemas/gates/settings.ts';
import { checkFloorScenarios } from '../../gates/episodes/checks/scenarios.ts';
import { readPolicy } from '../../gates/episodes/policy.ts';
import { readPopulation } from '../../gates/episodes/population.ts';
import { namesOf } from '../../gates/episodes/table/table.ts';
import { demand } from '../../problem.ts';
import { memoryWorkspace } from '../../workflow/workspace.ts';
import { fileObjects, readInput } from '../files.ts';
import type { GateConfig } from '../suite/gate-config.ts';

const schema = CommonSettings.omit({ files: true, endpoints: true }).extend({
  kind: z.literal('episodes'),
  population: z.string().optional().describe('The manifest of scenarios and seeds.'),
  policy: z.string().optional().describe('The audit policy.'),
  runner: Endpoint.optional().describe('Plays each episode when asked. Without it, the sandbox pushes its events.'),
  ...EpisodeOptions.shape,
});

/** Both files are read here, so that a fault in one shows before a sandbox has played anything. */
export const episodesConfig: GateConfig<typeof schema> = {
  schema,
  async settings({ population, policy, runner, ...rest }, { addFile, resolve }) {
    const files: { population?: string; policy?: string } = {};
    if (policy !== undefined) {
      readPolicy(await readInput(resolve(policy)));
      files.policy = await addFile(resolve(policy));
    }
    if (population !== undefined) {
      files.population = await addFile(resolve(population));
      const objects = fileObjects(() => resolve(population));
      const listed = await readPopulation(files.population, { ...memoryWorkspace(), objects });
      demand(listed.rows > 0, `${population} lists no episodes, so the gate ${rest.name} could never pass`);
      checkFloorScenarios(rest.checks, namesOf(listed, 'scenario_id'));
    }
    return { ...rest, files, endpoints: runner ? { candidate: runner } : {} };
  },
};
