import type { Policy } from '../../../schemas/gates/multilingual.ts';
import type { GateContext } from '../gate.ts';
import type { Classifier } from './classifier.ts';
import type { Corpus } from './corpus.ts';
import type { Provenance } from './summary.ts';

/** What the stages of one evaluation share. */
export interface MultilingualRun {
  context: GateContext;
  policy: Policy;
  provenance: Provenance;
  corpus: Corpus;
  classifier: Classifier;
}
