import { LATE_AFTER_MS } from '../policy/event/decide.js';
import { sleep } from '../util/timers.js';
import type { AlertpostAdmin } from './admin.js';
import type { DestinationStatus, Status, StatusOptions } from './status.js';
import { describeCause, describeCount, plural } from './words.js';

/** A source's refusals and truncations are counted for ever, so only recent ones are news. */
const RECENT_MS = 3_600_000;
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
  const isRecent = (count: { lastAt: Date } | undefined): boolean => now - Number(count?.lastAt) < RECENT_MS;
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
    ...sources.flatMap(({ id, silentSince, refused, truncated }) =>
      at({ sourceId: id }, [
        silentSince !== undefined && `The heartbeat ${id} is silent.`,
        isRecent(refused) &&
          withCause(`Alerts from ${id} were refused in the last hour`, refused?.lastReason),
        isRecent(truncated) && `${id} truncated a group in the last hour.`,
      ]),
    ),
  ];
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
