import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { Duration } from '../../../schemas/common.ts';
import { Suite } from '../../../schemas/suite.ts';
import type { SigningKey } from '../../evidence/keys.ts';
import { validate } from '../../problem.ts';
import { episodesConfig } from '../episodes/config.ts';
import { goldenConfig } from '../golden/config.ts';
import { multilingualConfig } from '../multilingual/config.ts';
import { warn } from '../terminal.ts';
import { Uploads } from '../uploads.ts';
import { readYaml } from '../yaml.ts';
import type { GateConfig } from './gate-config.ts';
import { SUITE_LIFETIME, type SuiteContent } from './issue.ts';

const GATES: GateConfig[] = [multilingualConfig, episodesConfig, goldenConfig];

/** lockgate.yaml: the suite as users write it. */
export const SuiteConfig = Suite.omit({ revision: true, issued_at: true, not_after: true }).extend({
  url: z.url().optional().describe('The API Worker. Without it, commands talk to `lockgate dev`.'),
  valid_for: Duration.default(SUITE_LIFETIME).describe('How long a published suite lasts, unless it is renewed.'),
  gates: z.array(z.discriminatedUnion('kind', GATES.map(({ schema }) => schema) as [z.ZodObject])).min(1),
});

interface Draft {
  content: SuiteContent;
  lifetime: string;
  uploads: Uploads;
}

/** Reads lockgate.yaml and every file that it names. Without the policy key it changes nothing on disk. */
export async function readDraft(config: string, policyKey?: SigningKey): Promise<Draft> {
  const parsed = validate(SuiteConfig, await readYaml(config), config);
  const { project: _project, url: _url, valid_for: lifetime, gates: entries, ...rest } = parsed;
  const uploads = new Uploads();
  const { addFile, addBytes } = uploads;
  const context = { resolve: (path: string) => resolve(dirname(config), path), addFile, addBytes, warn, policyKey };

  const gates: SuiteContent['gates'] = [];
  for (const entry of entries) {
    const gate = GATES.find(({ schema }) => schema.shape.kind.value === entry.kind) as GateConfig;
    gates.push(await gate.settings(entry, context));
  }
  return { content: { ...rest, gates }, lifetime, uploads };
}

export function editorSchema(): object {
  return z.toJSONSchema(SuiteConfig, { io: 'input', target: 'draft-7', unrepresentable: 'any' });
}
