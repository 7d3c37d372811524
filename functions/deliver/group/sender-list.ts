import { encodeMemberChange } from '../../contract/messages/control.js';
import type { MemberChange, SenderList } from '../../contract/messages/member.js';
import { groupsIn } from '../../policy/event/owed.js';
import { afterList, leftOutSince } from '../../policy/group/sender-list.js';
import { allEnded } from '../../store/dynamo/table.js';
import { readAlertEvents } from '../../store/event/alert-events.js';
import { getSenderList, putSenderList } from '../../store/group/sender-lists.js';
import type { Worker } from '../worker.js';

/** Tells the alert groups of the members that a sender's payload lacks, and of those that it has again. */
export async function takeSenderList({ state, queue }: Worker, list: SenderList): Promise<void> {
  const step = afterList(await getSenderList(state, list.key), list);
  if (!step) return;
  // First, so that a member which joins meanwhile either finds the list or is found by it.
  await putSenderList(state, list.key, step.item);
  const ids = { listedAgain: step.item.listedAgain, leftOut: step.leftOut };
  const [to, sender] = [step.item.to.map((id) => ({ id })), { key: list.key, at: list.at }];
  for (const kind of ['listedAgain', 'leftOut'] as const) {
    const events = await readAlertEvents(
      state,
      ids[kind].map((eventId) => ({ eventId, to })),
    );
    const changes = events.flatMap(({ eventKey, record: { destinationId, incident } }) =>
      groupsIn(incident.owed).map(({ id }) => ({ kind, destinationId, groupKey: id, eventKey, sender })),
    );
    await allEnded(changes.map((change) => queue.send(encodeMemberChange(change))));
  }
}

/** Takes out again the new members that their sender had stopped listing before they joined. */
export async function dropLeftOut({ state, queue }: Worker, changes: readonly MemberChange[]): Promise<void> {
  const firings = changes.filter(
    (one) => one.kind === 'notification' && one.member.message.state === 'ALERT',
  );
  for (const key of new Set(firings.flatMap(({ sender }) => sender?.key ?? []))) {
    const list = await getSenderList(state, key);
    const gone = firings.flatMap((one) => (list && one.sender?.key === key && leftOutSince(one, list)) || []);
    await allEnded(gone.map((change) => queue.send(encodeMemberChange(change))));
  }
}
