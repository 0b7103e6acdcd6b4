import * as z from 'zod';
import { Duration, Name, Time } from './common.ts';
import { EpisodesSettings } from './gates/episodes.ts';
import { GoldenSettings } from './gates/golden.ts';
import { MultilingualSettings } from './gates/multilingual.ts';
import { Channels } from './notifications.ts';
import { ReadBack } from './production.ts';
import { Sources } from './webhooks.ts';

export const GateSettings = z.discriminatedUnion('kind', [MultilingualSettings, EpisodesSettings, GoldenSettings]);
export type GateSettings = z.infer<typeof GateSettings>;
export type GateKind = GateSettings['kind'];

/** The gates that a project requires, signed by its policy key. */
export const Suite = z.strictObject({
  project: Name,
  revision: z.int().positive(),
  issued_at: Time,
  not_after: Time,
  freshness: Duration.default('7d').describe('How long evidence approves, counted from its oldest observation.'),
  rollback_window: Duration.default('14d').describe(
    'How long a release that shipped stays approved once it is replaced.',
  ),
  retention: Duration.optional().describe('How long an unpromoted release keeps its bulk evidence from `prune`.'),
  webhooks: Sources.optional(),
  notifications: Channels.optional(),
  production: ReadBack.optional(),
  gates: z
    .array(GateSettings)
    .min(1)
    .max(20)
    .refine((gates) => new Set(gates.map(({ name }) => name)).size === gates.length, 'two gates have the same name'),
});
export type Suite = z.infer<typeof Suite>;
