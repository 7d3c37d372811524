import { isWorse } from '../../contract/api/severity.js';
import type { Group, ListedMember, Membership } from '../../contract/items/group.js';
import type { MemberChange } from '../../contract/messages/member.js';

const LEFT_OUT = 'Its sender no longer lists it, as when it is silenced or inhibited there.';

/** A change as it came out of the queue. What it makes of a member rests on these, and so is the same after a crash. */
export interface Arrived {
  change: MemberChange;
  sequence: string;
  sentAt: number;
}

type Counters = Pick<Group, 'round' | 'period'>;

/** All that can happen to a member. It returns the same object for a change that is known already, or says nothing. */
export function afterChange(
  before: Membership | undefined,
  { change, sequence, sentAt }: Arrived,
  { round, period }: Counters,
): Membership | undefined {
  if (before && BigInt(sequence) <= BigInt(before.sequence)) return before;
  const ended = { sequence, period, endedAt: sentAt };
  if (change.kind !== 'notification') {
    if (!before || before.state === 'unheard') return before;
    const { listed, sender } = before;
    if (sender?.key !== change.sender.key || sender.at >= change.sender.at) return before;
    if (change.kind === 'leftOut' && before.state === 'firing') {
      const title = `${listed.member.message.title} (no longer listed by its sender)`;
      const end = { title, body: LEFT_OUT, endTime: sentAt };
      return { ...before, state: 'leftOut', ...ended, listed: { ...listed, end } };
    }
    if (change.kind === 'leftOut' || before.state === 'resolved') return before;
    // It keeps the payload's time, since word of an earlier one that lacked it may yet come.
    if (before.state === 'firing') return { ...before, sequence, sender: change.sender };
    const { position, incident } = before;
    const back = { ...listed, round, end: undefined };
    return {
      state: 'firing',
      sequence,
      position,
      incident,
      joinedAt: sentAt,
      sender: change.sender,
      listed: back,
    };
  }

  const { member, way, position, incident, sender } = change;
  if (before && position <= before.position) return before;
  if (member.message.state === 'ALERT') {
    const goesOn = before?.state === 'firing' && before.incident === incident;
    const isKnown = goesOn && !isWorse(member.message.severity, before.listed.member.message.severity);
    const listed = { member, way, round: isKnown ? before.listed.round : round };
    const joinedAt = goesOn ? before.joinedAt : sentAt;
    return { state: 'firing', sequence, position, incident, joinedAt, sender, listed };
  }
  if (!before || before.state === 'unheard') return { state: 'unheard', sequence, position };
  const { title, body, endTime } = member.message;
  const listed: ListedMember = { ...before.listed, end: { title, body, endTime } };
  if (before.state === 'firing') return { ...before, state: 'resolved', ...ended, position, listed };
  return { ...before, state: 'resolved', sequence, position, listed };
}
