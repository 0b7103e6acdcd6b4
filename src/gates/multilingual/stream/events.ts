import type { EndpointRole } from '../../../../schemas/endpoint.ts';
import type { Case } from '../../../../schemas/gates/multilingual.ts';
import type { EventMapping } from '../../../../schemas/mapping.ts';
import { mapAnswers, type Round } from '../../../calls/round.ts';
import { fingerprint, sha256 } from '../../../evidence/digest.ts';
import { eventsProtocol, lengthTag, type TokenVerdict } from '../../../protocols/classifier/events.ts';
import type { MultilingualRun } from '../run.ts';
import { advance, failed, type ProgressStore, type StreamProgress, UNSTARTED } from './progress.ts';

const STAGE = 'events';
const DIGEST_DIGITS = 26;

export interface EventStream {
  mapping: EventMapping;
  endpoint: EndpointRole;
  consecutive: number;
}

/** Sends each prompt once and reads the verdicts that stream back. Gives the name of its stage. */
export async function readStreams(run: MultilingualRun, stream: EventStream, store: ProgressStore): Promise<string> {
  const { context, corpus, policy } = run;
  const { mapping, endpoint, consecutive } = stream;
  const { version } = context.candidate;
  const question = fingerprint([STAGE, mapping.request]);
  const keyOf = ({ prompt, prompt_sha256 }: Case): string =>
    sha256(question + prompt_sha256).slice(0, DIGEST_DIGITS) + lengthTag(prompt);
  const protocol = eventsProtocol(mapping, version, policy.classifier_timeout_seconds * 1000);

  const round: Round<string, StreamProgress> = {
    name: STAGE,
    endpoint,
    pages: corpus.pages.map(
      (page) => async () => (await page()).map((item) => ({ key: keyOf(item), input: item.prompt })),
    ),
    ...mapAnswers(protocol, ({ verdicts }) => follow(verdicts, consecutive)),
  };
  return context.step(STAGE, async () => {
    const readings = await context.ask(round);
    for (const [at, page] of corpus.pages.entries()) {
      await context.step(`${STAGE}-${at}`, async () => {
        const progress = (await page()).map((item) => {
          const reading = readings.get(keyOf(item));
          return reading?.answer ?? failed(UNSTARTED, reading);
        });
        store.set(STAGE, at, progress);
        return true;
      });
    }
    return STAGE;
  });
}

/** The last verdict is on the whole prompt, and needs no second flag to back it. */
function follow(verdicts: TokenVerdict[], consecutive: number): StreamProgress {
  return verdicts.reduce(
    (progress, { verdict, upTo }, at) => advance(progress, verdict, upTo, at === verdicts.length - 1 ? 1 : consecutive),
    UNSTARTED,
  );
}
