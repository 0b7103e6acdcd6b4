import type { Suite } from '../../schemas/suite.ts';
import type { Source } from '../../schemas/webhooks.ts';
import { parseJson } from '../files/json.ts';
import { demand, isPermanent, type ProblemCode } from '../problem.ts';
import { toText } from '../text/utf8.ts';
import { type FieldMapping, mapEvent, type Submission } from './fields.ts';
import { type Review, reviewOf } from './protection.ts';
import { eventsIn, PROTECTION_EVENT, type SenderEvent } from './senders.ts';
import type { WebhookRequest } from './signatures.ts';

/** What an authentic event asks of the project. */
export type Intent = { event: string } & (
  | { to: 'submit'; submission: Submission }
  | { to: 'review'; review: Review }
  | { to: 'ignore'; message: string }
  | { to: 'refuse'; message: string; problem: ProblemCode }
);

const IGNORED_BECAUSE = new Map([
  ['ping', 'the secret is right'],
  [PROTECTION_EVENT, 'the source has no `protection` in the suite, so GitHub gets no answer'],
]);

export function intentsOf(source: Source, suite: Suite, request: WebhookRequest): Intent[] {
  return orRefusal('unreadable', () =>
    eventsIn(source, bodyOf(request), request).flatMap((sent) =>
      orRefusal(sent.event, () => [intentOf(sent, source, suite)]),
    ),
  );
}

function intentOf({ event, origin, root, defaults }: SenderEvent, source: Source, suite: Suite): Intent {
  const protection = source.kind === 'github' && event === PROTECTION_EVENT && source.protection;
  if (!defaults && !protection) {
    return { event, to: 'ignore', message: IGNORED_BECAUSE.get(event) ?? 'this event starts nothing' };
  }

  const own = source.kind === 'standard' ? suite.project : source.repository;
  const from = origin ?? (source.kind === 'standard' ? own : 'no repository');
  const foreign = `the event is from ${from}, and the source ${source.name} is for ${own}`;
  // GitHub and GitLab treat names that differ in case as one; registries of models need not.
  const fold = (name: string): string => (source.kind.startsWith('git') ? name.toLowerCase() : name);
  // An MLflow webhook reports every model of its registry, so the others are no fault.
  if (source.kind === 'mlflow' && from !== own) return { event, to: 'ignore', message: foreign };
  demand(fold(from) === fold(own), foreign, 'forbidden');

  if (protection) return { event, to: 'review', review: reviewOf(root, protection, own) };
  const needsImage = suite.gates.some(({ sandbox_images }) => sandbox_images);
  return { event, to: 'submit', submission: mapEvent(mappingOf(source, defaults as FieldMapping), root, needsImage) };
}

function mappingOf(source: Source, defaults: FieldMapping): FieldMapping {
  const places = (name: keyof FieldMapping): FieldMapping['digest'] => (source[name] ? [source[name]] : defaults[name]);
  return {
    release: places('release'),
    digest: places('digest'),
    version: places('version'),
    sandbox_image: places('sandbox_image'),
  };
}

/** GitHub's default is a form with one field. */
function bodyOf({ bytes }: WebhookRequest): unknown {
  const text = toText(bytes, 'the body');
  return parseJson(text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text, 'the body');
}

function orRefusal(event: string, read: () => Intent[]): Intent[] {
  try {
    return read();
  } catch (error) {
    if (!isPermanent(error)) throw error;
    return [{ event, to: 'refuse', message: error.message, problem: error.problem }];
  }
}
