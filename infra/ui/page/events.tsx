import type { VNode } from 'preact';
import { describeLastError, describeNotes, describeWay, plural } from '../../../functions/admin/words.js';
import type { EventHistory, Paged } from '../../../functions/index.js';
import { Action } from './action.js';
import { ask } from './ask.js';
import { Badge, DestinationLink, When } from './parts.js';

const STATES = { ALERT: 'Firing', OK: 'Resolved', INSUFFICIENT_DATA: 'No data' };

export function Events({ events }: { events: Paged<EventHistory>[] }): VNode {
  return (
    <>
      {events.map((event) => (
        <Timeline key={event.cursor} event={event} />
      ))}
    </>
  );
}

function Timeline({ event }: { event: EventHistory }): VNode {
  const { eventId, destinationId, notifications } = event;
  const title = notifications.findLast((one) => one.title)?.title;
  return (
    <article>
      <header>
        <div>
          <h3>{title ?? eventId}</h3>
          <p class="quiet">
            Event <bdi>{eventId}</bdi> to <DestinationLink id={destinationId} />
            {describeWay(event).map((words) => (
              <span key={words}>
                , <bdi>{words}</bdi>
              </span>
            ))}
          </p>
        </div>
        {notifications.some(({ outcome }) => outcome === 'waiting' || outcome === 'parked') && (
          <Discard id={destinationId} eventId={eventId} />
        )}
      </header>
      <ol>
        {notifications.map((one) => (
          <li key={one.notificationId}>
            <When at={one.dispatchedAt} />
            <span>{STATES[one.state]}</span>
            <Badge word={one.outcome} />
            <div>
              {one.title !== title && <p>{one.title}</p>}
              <p>{[plural(one.attempts, 'attempt'), describeNotes(one)].filter(Boolean).join('; ')}</p>
              <p class="cause">{describeLastError(one)}</p>
            </div>
          </li>
        ))}
      </ol>
    </article>
  );
}

export function Discard({ id, eventId }: { id: string; eventId?: string }): VNode {
  const run = async (): Promise<string> =>
    `Discarded ${plural((await ask('discard', { id, eventId })).discarded, 'notification')}.`;
  return (
    <Action
      label={eventId === undefined ? 'Discard all' : 'Discard'}
      question={
        eventId === undefined ? `Discard all that ${id} holds?` : `Discard what ${id} holds of ${eventId}?`
      }
      run={run}
    >
      <p>What is waiting, muted or parked will never be sent. This cannot be undone.</p>
    </Action>
  );
}
