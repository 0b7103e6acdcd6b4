import type { Entry } from '../../schemas/log.ts';
import type { Notice, NoticeType } from '../../schemas/notifications.ts';
import type { DecisionSummary } from '../../schemas/release.ts';
import { firstFew } from '../text/words.ts';

/** What a notice needs beyond its log entry. */
export interface NoticeContext {
  project: string;
  decision(object: string): DecisionSummary | undefined;
  isRefusedRenewal(release: string): boolean;
}

/** The notice that a log entry calls for, if any. */
export function noticeOf(entry: Entry, context: NoticeContext): Notice | undefined {
  const notice = (type: NoticeType, message: string, facts: object): Notice => ({
    type,
    timestamp: entry.at,
    data: { project: context.project, message, ...facts },
  });
  switch (entry.type) {
    case 'decision': {
      const { release, digest, state, object } = entry;
      const { purpose, reasons = [] } = context.decision(object) ?? {};
      if (purpose !== 'release') return undefined;
      const why = reasons.length > 0 ? `: ${firstFew(reasons, '; ', 3)}` : '';
      return notice('decision', `${release} is ${state}${why}`, { release, digest, state, reasons, decision: object });
    }
    case 'revocation': {
      const { kind, id, reason } = entry.revocation;
      return notice('revocation', `the ${kind} ${id} is revoked: ${reason}`, entry.revocation);
    }
    case 'alert': {
      const { release, message } = entry;
      const type = release && context.isRefusedRenewal(release) ? 'renewal_refused' : 'alert';
      return notice(type, message, { release });
    }
    default:
      return undefined;
  }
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
