import type { Candidate } from '../../schemas/candidate.ts';
import type { Digest } from '../../schemas/common.ts';
import type { EndpointRole } from '../../schemas/endpoint.ts';
import type { CommonSettings } from '../../schemas/gates/settings.ts';
import type { Caveat } from '../../schemas/objection.ts';
import type { Chunk } from '../../schemas/observation.ts';
import type { Push } from '../../schemas/push.ts';
import type { Purpose } from '../../schemas/record.ts';
import type { Report } from '../../schemas/report.ts';
import type { Reading, Round } from '../calls/round.ts';
import type { Objects } from '../evidence/objects.ts';
import type { Workspace } from '../workflow/workspace.ts';

/**
 * A kind of test. `evaluate` is the whole of it: the run executes it against the live endpoint, and the verifier
 * executes it again against the stored observations, expecting the same bytes. So it uses no clock, no unseeded
 * randomness and no I/O but its context. It throws a `Problem` for invalid input; a failed gate is a report.
 */
export interface Gate<Settings extends CommonSettings, Summary> {
  /** Raised whenever the same evidence could give another outcome. Records of every earlier number still replay. */
  algorithm: number;
  evaluate(settings: Settings, context: GateContext): Promise<Report<Summary>>;
  /** Which of its files says what is asked. */
  casesFile: string;
  /** The endpoints whose answers a release is judged on. */
  measures: EndpointRole[];
  /** What its evidence names, to show that it is the candidate's. */
  identifiedBy: 'version' | 'digest';
  /** What stands for production in its comparisons: the promoted release's own run, or fresh samples. */
  comparedWith: 'release' | 'baseline';
  /** What a pass under these settings takes on trust. */
  caveats(settings: Settings): Caveat[];
  /** The settings that go into the key of every call. Changing them would set all answers aside, so it is another target. */
  requestForm?(settings: Settings, algorithm: number): unknown;
  /** The other settings that decide whether a stored reply is an answer at all, and so whether it is asked for again. */
  replyForm?(settings: Settings): unknown[];
  /** Whether a run should wait, up to its deadline, for the sandbox to push evidence. */
  awaitsPush?(settings: Settings): boolean;
  /** How to ask any of the gate's endpoints whether it is this version, if their replies name one. */
  versionProbe?(settings: Settings, version: string): Omit<Round<unknown, unknown>, 'name' | 'pages'> | undefined;
  /** Whether the pages of results quote prompts or replies, and so need the `corpus` scope. */
  resultsHoldText?: boolean;
  /** Whether one answer can fail a digest, so that even the answers of a stopped run are searched for one. */
  hasCriticalAssertions?: boolean;
}

export interface GateContext extends Workspace {
  /** The gate's own `algorithm` in a run; in a replay, the one that the record names. */
  algorithm: number;
  purpose: Purpose;
  candidate: Candidate;
  /** When the run began, as its record states it: the only time that a report may mention. */
  startedAt: string;
  objects: Objects;
  /** What the sandbox has pushed for this candidate and gate, oldest first. */
  pushes: Push[];
  /** What the run was pinned to at its start. A first release has none. */
  comparisons: Comparison[];
  /** The newest baseline was revoked, so a golden release is held against its anchor alone. */
  baselineRevoked?: boolean;
  /** The observations of earlier attempts. A gate must not pass over what those show. */
  inherited: InheritedChunk[];
  /** A reading for every key of the round. What earlier attempts have answered is not asked for again. */
  ask<Input, Answer>(round: Round<Input, Answer>): Promise<Map<string, Reading<Answer>>>;
  /** Stores a derived file, such as a page of results. A replay only hashes it, so it cannot be read back. */
  keep(bytes: Uint8Array): Promise<Digest>;
}

export interface InheritedChunk extends Chunk {
  /** Whether that attempt had another file of cases. */
  ofOtherCases: boolean;
}

export interface Comparison {
  role: 'promoted' | 'anchor';
  release: string;
  /** The object that holds that run's `Report`. Its pages of results can be read too. */
  report: Digest;
  /** Set when it may well share no case with this gate. */
  ofOtherGate?: boolean;
}
