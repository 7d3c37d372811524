import { silenceSecondsOf } from '../contract/api/source.js';
import { LATE_AFTER_MS } from '../policy/event/decide.js';
import { sleep } from '../util/timers.js';
import type { AlertpostAdmin } from './admin.js';
import type { SourceStatus } from './sources.js';
import type { DestinationStatus, Status, StatusOptions } from './status.js';
import { describeCause, describeCount, isRecent, plural } from './words.js';

/** Longer than Prometheus rests between its requests. */
const UNHEARD_AFTER_SECONDS = 600;
/** Longer than a message waits for a worker that is free. */
const PICK_UP_MS = 2000;

/** Something that needs an operator, and where, unless it concerns the whole stack. */
export interface Finding {
  text: string;
  destinationId?: string;
  sourceId?: string;
}

/** The status, and what needs an operator. `problems` has the findings' words alone. The CLI and the page agree on this. */
export async function diagnose(
  admin: AlertpostAdmin,
  options: StatusOptions = {},
): Promise<{ status: Status; findings: Finding[]; problems: string[] }> {
  let status = await admin.status(options);
  if (isUnattended(status)) status = await sleep(PICK_UP_MS).then(() => admin.status(options));
  const findings = findingsIn(status, options, Date.now());
  return { status, findings, problems: findings.map(({ text }) => text) };
}

function isUnattended({ queue, destinations }: Status): boolean {
  return queue.ready > 0 && queue.inFlight === destinations.reduce((sum, { waiting }) => sum + waiting, 0);
}

function findingsIn(status: Status, { countUpTo }: StatusOptions, now: number): Finding[] {
  const { queue, destinations, sources, mutes } = status;
  const at = (where: Omit<Finding, 'text'>, texts: (string | false)[]): Finding[] =>
    texts.flatMap((text) => (text ? { text, ...where } : []));
  return [
    ...at({}, [
      isUnattended(status) && `The queue holds ${queue.ready}, and deliver is taking none.`,
      mutes.some(({ destinationId, match, from }) => !destinationId && !match && !from) &&
        'Every firing is muted.',
      queue.deadLetters > 0 && `The dead-letter queue holds ${queue.deadLetters}.`,
    ]),
    ...destinations.flatMap((one) => at({ destinationId: one.id }, problemsOf(one, countUpTo, now))),
    ...sources.flatMap((one) => at({ sourceId: one.id }, problemsOfSource(one, now))),
  ];
}

function problemsOfSource(source: SourceStatus, now: number): (string | false)[] {
  const { id, silentSince, refused, truncated } = source;
  return [
    silentSince !== undefined && `The heartbeat ${id} is silent.`,
    isLockedOut(source, now) && `${id} got a wrong token (401), and has not been heard from since.`,
    isRecent(refused?.lastAt) &&
      withCause(`Alerts from ${id} were refused in the last hour`, refused?.lastReason),
    isRecent(truncated?.lastAt) && `${id} truncated a group in the last hour.`,
  ];
}

/** Anyone can send a wrong token, so it says nothing of a source whose right one still comes. */
function isLockedOut(source: SourceStatus, now: number): boolean {
  const [wrongAt, heardAt] = [Number(source.wrongTokenAt), Number(source.lastHeardAt ?? 0)];
  const seconds = Math.max(UNHEARD_AFTER_SECONDS, silenceSecondsOf(source) ?? 0);
  return isRecent(source.wrongTokenAt) && heardAt < wrongAt && now - heardAt > seconds * 1000;
}

function problemsOf(
  destination: DestinationStatus,
  countUpTo: number | undefined,
  now: number,
): (string | false)[] {
  const { id, status, parked, undeliveredResolves = 0, oldestWaitingSince, disabledReason } = destination;
  const [lastError, parkedCause] = [destination.lastError, destination.parkedCause].map(describeCause);
  const hasOwnParked = parked > undeliveredResolves;
  return [
    status === 'unknown' && `Jobs name ${id}, which is no destination.`,
    status === 'failing' && withCause(`${id} is failing`, lastError),
    status === 'disabled' && withCause(`${id} is disabled`, disabledReason),
    status === 'healthy' &&
      hasOwnParked &&
      withCause(`${id} has ${describeCount(parked, countUpTo)} parked`, parkedCause),
    undeliveredResolves > 0 &&
      withCause(
        `A former address of ${id} could not be sent ${plural(undeliveredResolves, 'resolve')}`,
        hasOwnParked ? undefined : parkedCause,
      ),
    now - Number(oldestWaitingSince) > LATE_AFTER_MS &&
      `${id} has a notification that has waited over five minutes.`,
  ];
}

function withCause(problem: string, cause: string | undefined): string {
  return cause ? `${problem}: ${cause}.` : `${problem}.`;
}
