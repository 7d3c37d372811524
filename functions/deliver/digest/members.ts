import type { Job } from '../../contract/api/job.js';
import type { Digest } from '../../contract/items/digest.js';
import type { EventRecord, Payload } from '../../contract/items/event-record.js';
import type { Place } from '../../contract/items/incident.js';
import type { DigestOrder } from '../../contract/messages/control.js';
import { decide } from '../../policy/event/decide.js';
import type { Entry } from '../../policy/event/notification.js';
import { settledThrough } from '../../policy/event/order.js';
import { knownAt } from '../../policy/event/owed.js';
import { liveEntries } from '../../policy/event/pending.js';
import { toTell } from '../../policy/event/request.js';
import { type Notice, noticeOf } from '../../receivers/text/notice.js';
import { allEnded, Busy } from '../../store/dynamo/table.js';
import { readEvents } from '../../store/event/events.js';
import { HeldEvent } from '../../store/event/held-event.js';
import type { Invocation } from '../batch/invocation.js';
import type { StoredDestination } from '../destinations.js';
import { isHeldBack } from '../event/holds.js';

export interface Member {
  entry: Entry;
  job: Job;
  notice: Notice;
  held: HeldEvent;
  record: EventRecord | undefined;
}

function memberOf(
  held: HeldEvent,
  entry: Entry,
  payload: Payload,
  record: EventRecord | undefined,
  place: Place,
): Member {
  const known = knownAt(record?.incident.owed ?? [], place, entry);
  return {
    held,
    record,
    entry,
    job: payload.job,
    notice: noticeOf(toTell(payload, known?.severity, entry.repeat)),
  };
}

/** Claims as many candidates as fit one message, from the first on. `alone` are too large for any digest. */
export async function claimMembers(
  invocation: Invocation,
  order: DigestOrder,
  destination: StoredDestination,
  place: Place,
  fit: (notices: readonly Notice[]) => boolean,
): Promise<{ members: Member[]; alone: string[] }> {
  const fitting: Member[] = [];
  const large: Member[] = [];
  for (const candidate of await readCandidates(invocation, order, destination, place)) {
    if (fit([...fitting, candidate].map(({ notice }) => notice))) fitting.push(candidate);
    else if (!fit([candidate.notice])) large.push(candidate);
  }
  const lost = new Set<Member>();
  await allEnded(
    [...fitting, ...large].map((member) =>
      member.held
        .claim(order.id)
        .catch((error: unknown) => (error instanceof Busy ? lost.add(member) : Promise.reject(error))),
    ),
  );
  return {
    members: fitting.filter((member) => !lost.has(member)),
    alone: large.map(({ held }) => held.eventKey),
  };
}

/** The oldest held notification of each event, where a turn would send it now. */
async function readCandidates(
  invocation: Invocation,
  { id, destinationId, candidates }: DigestOrder,
  { value, revision }: StoredDestination,
  place: Place,
): Promise<Member[]> {
  const { state, settings } = invocation.worker;
  // A crash can leave an event with two lane entries.
  const eventKeys = [...new Set(candidates.map(({ eventKey }) => eventKey))];
  const helds = eventKeys.map((eventKey) => new HeldEvent(state, destinationId, eventKey));
  const lists = await Promise.all(helds.map((held) => held.load()));
  const [records, health] = await Promise.all([
    readEvents(state, eventKeys),
    invocation.health(destinationId).current(),
  ]);
  const situation = {
    reason: 'turn',
    destination: value?.definition,
    revision,
    health,
    starts: 0,
    settings,
    now: Date.now(),
  } as const;
  const members = await Promise.all(
    helds.map(async (held, index): Promise<Member[]> => {
      const [list, record] = [lists[index], records[index]];
      const isOurs =
        list && (list.claimedBy ?? id) === id && (list.generation ?? value?.generation) === value?.generation;
      if (!isOurs || !record) return [];
      const [entry] = liveEntries({ record, pending: list.entries });
      const isDue =
        entry &&
        entry.repeat !== 'edit' &&
        entry.position > settledThrough(record) &&
        decide(entry, situation).kind === 'send';
      const payload = isDue && (await held.payloadOf(entry));
      if (!payload || (await isHeldBack(invocation, record, entry, payload.job))) return [];
      return [memberOf(held, entry, payload, record, place)];
    }),
  );
  return members.flat();
}

/** For a digest that is sent again. Its claims have kept each pending list as it was. */
export async function readMembers(
  { worker }: Invocation,
  destinationId: string,
  place: Place,
  stored: NonNullable<Digest['members']>,
): Promise<Member[]> {
  const eventKeys = stored.map(({ eventKey }) => eventKey);
  const records = await readEvents(worker.state, eventKeys);
  const members = await Promise.all(
    stored.map(async ({ eventKey, position }, index): Promise<Member[]> => {
      const held = new HeldEvent(worker.state, destinationId, eventKey);
      const entry = (await held.load())?.entries.find((one) => one.position === position);
      const payload = entry && (await held.payloadOf(entry));
      return payload ? [memberOf(held, entry, payload, records[index], place)] : [];
    }),
  );
  return members.flat();
}
