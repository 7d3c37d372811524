import { encodeMemberChange } from '../../contract/messages/control.js';
import type { SenderList } from '../../contract/messages/member.js';
import { groupsIn } from '../../policy/event/owed.js';
import { afterList } from '../../policy/group/sender-list.js';
import { allEnded } from '../../store/dynamo/table.js';
import { readAlertEvents } from '../../store/event/alert-events.js';
import { getSenderList, putSenderList } from '../../store/group/sender-lists.js';
import type { Worker } from '../worker.js';

/** Tells the alert groups of the members that a sender's payload lacks, and of those that it has again. */
export async function takeSenderList({ state, queue }: Worker, list: SenderList): Promise<void> {
  const step = afterList(await getSenderList(state, list.key), list);
  if (!step) return;
  const [to, sender] = [step.item.to.map((id) => ({ id })), { key: list.key, at: list.at }];
  for (const kind of ['listedAgain', 'leftOut'] as const) {
    const events = await readAlertEvents(
      state,
      step[kind].map((eventId) => ({ eventId, to })),
    );
    const changes = events.flatMap(({ eventKey, record: { destinationId, incident } }) =>
      groupsIn(incident.owed).map(({ id }) => ({ kind, destinationId, groupKey: id, eventKey, sender })),
    );
    await allEnded(changes.map((change) => queue.send(encodeMemberChange(change))));
  }
  await putSenderList(state, list.key, step.item);
}
