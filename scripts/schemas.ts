// Writes the JSON Schema of every public format into a folder: by default, schemas/json.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { Baseline } from '../schemas/baseline.ts';
import { Decision } from '../schemas/decision.ts';
import { Exception } from '../schemas/exception.ts';
import { AuditPolicy } from '../schemas/gates/episodes.ts';
import { EpisodeEvent } from '../schemas/gates/episodes-events.ts';
import { GoldenPrompt } from '../schemas/gates/golden-prompts.ts';
import { Case, Policy } from '../schemas/gates/multilingual.ts';
import { Entry } from '../schemas/log.ts';
import { Notice } from '../schemas/notifications.ts';
import { Observation } from '../schemas/observation.ts';
import { Sighting } from '../schemas/production.ts';
import { Push } from '../schemas/push.ts';
import { RunRecord } from '../schemas/record.ts';
import { GateAnswer, ReleaseStatus } from '../schemas/release.ts';
import { Report, WordedReport } from '../schemas/report.ts';
import { Suite } from '../schemas/suite.ts';
import { Trust } from '../schemas/trust.ts';
import { SuiteConfig } from '../src/cli/suite/config.ts';

const FORMATS = {
  lockgate: SuiteConfig,
  'case-manifest': z.array(Case),
  'multilingual-policy': Policy,
  'episodes-policy': AuditPolicy,
  'episode-event': EpisodeEvent,
  'golden-prompt': GoldenPrompt,
  trust: Trust,
  suite: Suite,
  observation: Observation,
  report: WordedReport,
  'stored-report': Report,
  record: RunRecord,
  push: Push,
  exception: Exception,
  baseline: Baseline,
  decision: Decision,
  sighting: Sighting,
  notification: Notice,
  'log-entry': Entry,
  'gate-answer': GateAnswer,
  'release-status': ReleaseStatus,
};

const folder = process.argv[2] ?? 'schemas/json';
mkdirSync(folder, { recursive: true });
for (const [name, format] of Object.entries(FORMATS)) {
  const schema = z.toJSONSchema(format, { io: 'input', unrepresentable: 'any' });
  writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(schema, null, 2)}\n`);
}
