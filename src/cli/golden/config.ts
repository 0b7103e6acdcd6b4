import * as z from 'zod';
import { GoldenSettings } from '../../../schemas/gates/golden.ts';
import { jsonBytes } from '../../files/json.ts';
import { checkSettings } from '../../gates/golden/index.ts';
import { checkCount } from '../../gates/golden/prompts.ts';
import { checkSampling } from '../../protocols/chat/round.ts';
import type { GateConfig } from '../suite/gate-config.ts';
import { readPromptFile } from './prompt-file.ts';

const schema = GoldenSettings.omit({ files: true, live_baseline: true, spot_check: true }).extend({
  prompts: z.string().describe('Golden prompts, or promptfoo tests.'),
  template: z.string().optional().describe('The prompt for tests that have only vars; file://PATH reads a file.'),
});

export const goldenConfig: GateConfig<typeof schema> = {
  schema,
  async settings({ prompts: path, template, ...rest }, { addBytes, resolve }) {
    const located = template?.replace(/(?<=^file:\/\/).*/s, resolve);
    const prompts = await readPromptFile(resolve(path), located);
    const settings = { ...rest, files: { prompts: addBytes(jsonBytes(prompts)) } };
    checkCount(prompts.length, settings.samples);
    checkSettings(settings);
    checkSampling(settings);
    return settings;
  },
};
