import type { Entry } from '../../schemas/log.ts';
import type { Notice, NoticeType } from '../../schemas/notifications.ts';
import type { DecisionSummary } from '../../schemas/release.ts';
import type { Sampling } from '../releases/evaluation.ts';
import { firstFew } from '../text/words.ts';

/** What a notice needs beyond its log entry. */
export interface NoticeContext {
  project: string;
  decision(object: string | undefined): DecisionSummary | undefined;
}

/** The notice that a log entry about a release or the whole project calls for, if any. */
export function noticeOf(entry: Entry, context: NoticeContext): Notice | undefined {
  const notice = (type: NoticeType, message: string, facts: object): Notice => ({
    type,
    timestamp: entry.at,
    data: { project: context.project, message, ...facts },
  });
  switch (entry.type) {
    case 'decision': {
      const { release, digest, state, object } = entry;
      const reasons = context.decision(object)?.reasons ?? [];
      const why = reasons.length > 0 ? `: ${firstFew(reasons, '; ', 3)}` : '';
      return notice('decision', `${release} is ${state}${why}`, { release, digest, state, reasons, decision: object });
    }
    case 'revocation': {
      const { kind, id, reason } = entry.revocation;
      return notice('revocation', `the ${kind} ${id} is revoked: ${reason}`, entry.revocation);
    }
    case 'alert':
      return notice('alert', entry.message, { release: entry.release });
    default:
      return undefined;
  }
}

/** Samplings are routine, so only their alerts are told. */
export function samplingNoticeOf(entry: Entry, sampling: Sampling, context: NoticeContext): Notice | undefined {
  if (entry.type !== 'alert') return undefined;
  const isRefusedRenewal = sampling.purpose === 'renewal' && context.decision(sampling.decision)?.state !== 'approved';
  const data = { project: context.project, message: entry.message, release: sampling.id };
  return { type: isRefusedRenewal ? 'renewal_refused' : 'alert', timestamp: entry.at, data };
}

/** Something whose expiry will end an approval or stop a pipeline. */
export interface Expiry {
  what: 'trust' | 'suite' | 'token' | 'evidence' | 'baseline' | 'exception';
  /** How a message names it. */
  name: string;
  not_after: string;
  next: string;
}

export function warningOf(expiry: Expiry, project: string, timestamp: string): Notice {
  const message = `${expiry.name} expires at ${expiry.not_after}; ${expiry.next}`;
  return { type: 'expiring', timestamp, data: { project, message, ...expiry } };
}
