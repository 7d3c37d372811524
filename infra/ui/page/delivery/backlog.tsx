import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeWay, plural } from '../../../../functions/admin/words.js';
import type { BacklogEvent } from '../../../../functions/index.js';
import { Action } from '../action.js';
import { hrefOf } from '../address.js';
import { Labels } from '../alerts/labels.js';
import { ask } from '../ask.js';
import { Fate, STATES } from '../notifications.js';
import { Pages } from '../pages.js';
import { Badge, Nothing, Section } from '../parts.js';
import { Clock } from '../time.js';

type Notifications = BacklogEvent['notifications'];

/** What an alert group has taken is held as that group's message, which has a card of its own. */
function heldOf({ notifications }: BacklogEvent): Notifications {
  return notifications.filter(
    ({ outcome, takenBy }) => !takenBy && (outcome === 'waiting' || outcome === 'parked'),
  );
}

function titleOf({ notifications, eventId }: BacklogEvent): string {
  return notifications.findLast(({ title }) => title)?.title ?? eventId;
}

export function Backlog({ id }: { id: string }): VNode {
  return (
    <Section title="Backlog">
      <Pages
        name="backlog"
        input={{ id, limit: 25 }}
        ifEmpty={<Nothing>Nothing is waiting, on hold or parked.</Nothing>}
      >
        {(events, isAll) => (
          <>
            <div class="buttons quiet">
              <Discard label={isAll ? 'Discard all' : 'Discard this page'} id={id} events={events} />
              The most severe first, and then the oldest{!isAll && ', within each 500'}.
            </div>
            <div class="list">
              {events.map((event) => (
                <Held key={`${event.eventId} ${event.closes}`} event={event} />
              ))}
            </div>
          </>
        )}
      </Pages>
    </Section>
  );
}

function Held({ event }: { event: BacklogEvent }): VNode {
  const { eventId, destinationId, severity, alert, notifications } = event;
  const title = titleOf(event);
  const isGroup = !alert && eventId.startsWith('alert-group/');
  const href = isGroup
    ? hrefOf('alerts', { alertGroup: eventId })
    : alert && hrefOf('alert', { id: alert.id });
  return (
    <article class={`held ${severity}`}>
      <div>
        <h3 dir="auto">{href ? <a href={href}>{title}</a> : title}</h3>
        <p class="quiet">
          <Badge tone={severity}>{severity}</Badge>{' '}
          {[isGroup ? 'alert group' : (alert?.alertId ?? eventId), ...describeWay(event)].map(
            (words, index) => (
              <span key={words}>
                {index > 0 && ', '}
                <bdi>{words}</bdi>
              </span>
            ),
          )}
        </p>
        <Labels labels={alert?.labels ?? {}} />
      </div>
      <Discard label="Discard" id={destinationId} events={[event]} />
      <ol class="timeline">
        {notifications.map((one) => (
          <li key={one.notificationId}>
            <Clock at={one.outcome === 'delivered' ? one.updatedAt : one.dispatchedAt} />
            <div>
              {STATES[one.state]} <Fate of={{ ...one, at: one.updatedAt }} />
              {one.title && one.title !== title && <p dir="auto">{one.title}</p>}
            </div>
          </li>
        ))}
      </ol>
    </article>
  );
}

/** It goes by what was on the screen when it was pressed, whatever comes while it asks. */
function Discard({ label, id, events }: { label: string; id: string; events: BacklogEvent[] }): VNode {
  const [shown, setShown] = useState<BacklogEvent[]>([]);
  const run = async (): Promise<string> => {
    const notificationIds = shown.flatMap((event) => heldOf(event).at(-1)?.notificationId ?? []);
    const { discarded } = await ask('discard', { id, notificationIds });
    return `Discarded ${plural(discarded, 'notification')} at ${id}.`;
  };
  return (
    <Action
      label={label}
      question={`Discard ${plural(shown.flatMap(heldOf).length, 'notification')} at ${id}?`}
      onAsk={() => setShown(events)}
      run={run}
    >
      <p>
        What is held of these will never be sent, and that cannot be undone. Anything that comes meanwhile
        stays.
      </p>
      <ul class="preview">
        {shown.map((event, index) => (
          <li key={index}>
            <Badge tone={event.severity}>{event.severity}</Badge> <bdi>{titleOf(event)}</bdi>
          </li>
        ))}
      </ul>
    </Action>
  );
}
