import * as z from 'zod';
import { severitySchema } from '../../contract/api/destination.js';
import type { Outcome } from '../../contract/api/failure.js';
import type { State } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';
import { causeOf } from '../../policy/destination/cause.js';
import { bySeverity } from '../../policy/event/rank.js';
import { type FitOptions, fit } from '../../util/text.js';
import { wordingFields } from '../template/wording.js';
import { fitMembers } from './member-list.js';
import { dotted, fitBody, LEAST_TEXT, lines, type Notice, newsOf } from './notice.js';
import { fitPairs, fitTitle, partsOf } from './siblings.js';

const MAX_MENTIONS = 10;
const MENTION_CHARACTERS = 128;
const PAIRS_CHARACTERS = 100;
const REPLY_TITLE_CHARACTERS = 300;
/** What an alert group's members may take of a digest. */
const MEMBERS_CHARACTERS = 300;

const settings = {
  ...wordingFields,
  /** False keeps each notification in a message of its own, however long the backlog. */
  digest: z.boolean().optional(),
  /** The lowest severity at which `mention` pings. By default `critical`. */
  mentionFrom: severitySchema.optional(),
  /** A job's body is the service's own markup, and is not escaped. */
  trustMarkup: z.boolean().optional(),
};

/** The fields of a destination that people read. `mention` is the service's syntax for one, as `examples` show it. */
export function chatFields(
  mention: RegExp,
  examples: string,
): typeof settings & { mention: z.ZodOptional<z.ZodArray<z.ZodString>> } {
  const one = z
    .string()
    .trim()
    .max(MENTION_CHARACTERS)
    .regex(mention, `expected a mention such as ${examples}`);
  return { ...settings, mention: z.array(one).max(MAX_MENTIONS).optional() };
}

export interface ChatSettings {
  mention?: string[];
  mentionFrom?: Severity;
  trustMarkup?: boolean;
}

/** Who is pinged by a message that tells of these: on a new firing, an escalation or a reminder. */
export function mentionsFor(
  notices: readonly Notice[],
  { mention = [], mentionFrom = 'critical' }: ChatSettings,
): string[] {
  const isUrgent = (notice: Notice): boolean =>
    isPage(notice) && bySeverity(notice, { state: 'ALERT', severity: mentionFrom }) <= 0;
  return notices.some(isUrgent) ? [...new Set(mention)] : [];
}

/** All that a plain message says. */
export function plainText(notice: Notice, limit: number, options: FitOptions = {}): string {
  const { body, link, linkText = link } = notice;
  const head = fitTitle(
    newsOf(notice),
    notice,
    Math.max(LEAST_TEXT, Math.floor((limit - (linkText?.length ?? 0)) / 3)),
  );
  if (!notice.members)
    return fitBody({ ...notice, body: lines(head, body), pieces: undefined, linkText }, limit, options);
  const { measure = (text) => text.length } = options;
  const shown = fit(head, Math.floor(limit / 2), options);
  return lines(shown, fitBody({ ...notice, linkText }, limit - measure(`${shown}\n`), options));
}

/** Whether people must see it in the channel, so that an edit is not enough. */
export function isPage({ change }: Notice): boolean {
  return change === 'new' || change === 'escalation' || change === 'reminder';
}

/** Whether the body that is shown is the service's own markup. A list of members is text. */
export function isMarkup({ members, pieces }: Notice, { trustMarkup = false }: ChatSettings): boolean {
  return trustMarkup && (!members || pieces !== undefined);
}

/** The news in one line, and any new members, for a reply to the incident's message. */
export function replyText(notice: Notice, limit: number, encode: (text: string) => string): string {
  const { change, severity, headline, duration, members, joined } = notice;
  // A page shows in the channel, away from the message that has the labels.
  const title = isPage(notice)
    ? fitTitle(headline, notice, REPLY_TITLE_CHARACTERS)
    : fit(headline, REPLY_TITLE_CHARACTERS);
  const head = fit(dotted([title, change === 'escalation' ? `now ${severity}` : duration]), limit, {
    encode,
  });
  return lines(
    head,
    members && fitMembers(members, limit - head.length - 1, { encode, joined, isOnlyNew: true }),
  );
}

export interface Digest {
  headline: string;
  /** One for each notification. */
  lines: string[];
  state: State;
  /** The worst of the firings, if there are any. */
  severity: Severity;
}

export function digestText(notices: readonly Notice[]): Digest {
  const firing = notices.filter(({ state }) => state === 'ALERT');
  const [worst] = (firing.length > 0 ? firing : notices).toSorted(bySeverity) as [Notice];
  const counts = new Map<string, number>();
  for (const pair of notices.flatMap(({ pairs }) => pairs)) counts.set(pair, (counts.get(pair) ?? 0) + 1);
  /** The rarest first, since those tell it from the others. */
  const labelsOf = ({ group, pairs, tag }: Notice): string => {
    const inGroup = new Set(partsOf(group));
    const labels = pairs.filter((pair) => !inGroup.has(pair));
    labels.sort((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
    return fitPairs({ pairs: labels, tag }, PAIRS_CHARACTERS);
  };
  return {
    headline: `${notices.length} ${notices.length === 1 ? 'notification' : 'notifications'}, ${firing.length} firing`,
    lines: notices.map((notice) =>
      lines(
        dotted([
          notice.headline,
          notice.group,
          labelsOf(notice),
          notice.state === 'ALERT' && notice.severity,
        ]),
        notice.members &&
          fitMembers(notice.members, MEMBERS_CHARACTERS, { joined: notice.joined, isBrief: true }),
      ),
    ),
    state: firing.length > 0 ? 'ALERT' : 'OK',
    severity: worst.severity,
  };
}

/**
 * Whether a request about an earlier message failed in a way that a new message may get round. A refusal
 * of the content is not such a one until the plain form has been refused too.
 */
export function isGone(
  outcome: Outcome,
  delivery: object & { isPlain?: boolean; isOverdue?: boolean },
): boolean {
  if (outcome.kind === 'retryable') return delivery.isOverdue === true;
  return outcome.kind === 'rejected' && (delivery.isPlain || causeOf(outcome.failure) === 'refused');
}

/** For an edit that nothing follows. A message that is gone, or that may not be edited any more, needs none. */
export function afterEdit(outcome: Outcome): Outcome {
  const { status = 0 } = outcome.kind === 'rejected' ? outcome.failure : {};
  return status === 403 || status === 404 ? { kind: 'delivered', status } : outcome;
}
