import type { VNode } from 'preact';
import type { AlertDetails, Match, TimelineEntry } from '../../../../functions/index.js';
import { Action } from '../action.js';
import { type Fields, hrefOf } from '../address.js';
import { ask, useAnswer } from '../ask.js';
import { NewMute } from '../holds/new-mute.js';
import { Fate, STATES } from '../notifications.js';
import { Badge, DestinationLink, Facts, Field, Section, Shown } from '../parts.js';
import { Clock, When } from '../time.js';
import { Labels } from './labels.js';
import { writeMatcher } from './search.js';
import { Told } from './told.js';

export function AlertScreen({ fields: { id = '' } }: { fields: Fields }): VNode {
  return <Shown answer={useAnswer('alert', { id })}>{(alert) => <Details alert={alert} />}</Shown>;
}

/** As narrow as a mute can be. The labels of a source's alert say all that its group does. */
function matchOf({ alertId, group, sourceId, labels }: AlertDetails): Match {
  const matchers = Object.entries(labels).map(([name, value]) => writeMatcher(name, value));
  return { alertId, sourceId, matchers, group: sourceId && matchers.length > 0 ? undefined : group };
}

function Details({ alert }: { alert: AlertDetails }): VNode {
  const { title, state, severity, body, link, resolvedAt, told, timeline } = alert;
  return (
    <>
      <h1 dir="auto">{title}</h1>
      <p>
        <Badge tone={severity}>{severity}</Badge> {resolvedAt ? 'Resolved at' : 'Firing since'}{' '}
        <When at={resolvedAt ?? alert.since} />
      </p>
      <div class="buttons">
        <NewMute label="Mute" match={matchOf(alert)} />
        {state === 'firing' && <Resolve alert={alert} />}
        {link && /^https?:\/\//i.test(link) && (
          <a class="button" href={link} target="_blank" rel="noreferrer" title={link}>
            Open its link
          </a>
        )}
      </div>
      <div class="columns">
        <div>
          <Section title="Who was told">
            <div class="card">
              <Told alert={alert} />
              {told.map(
                ({ destinationId, alertGroup }) =>
                  alertGroup && (
                    <p key={alertGroup} class="quiet">
                      At {destinationId} it is in an{' '}
                      <a href={hrefOf('alerts', { alertGroup })}>alert group</a>.
                    </p>
                  ),
              )}
            </div>
          </Section>
          <Section title="Timeline">
            <ol class="card timeline">
              {timeline.map((entry, index) => (
                <li key={index}>
                  <Clock at={entry.at} />
                  <div>
                    <Entry entry={entry} title={title} />
                  </div>
                </li>
              ))}
            </ol>
          </Section>
        </div>
        <Section title="What it says">
          <div class="card">
            {body && <pre dir="auto">{body}</pre>}
            <Labels labels={alert.labels} isWhole />
            <Facts
              facts={{
                'Alert id': alert.alertId,
                Group: alert.group,
                Source: alert.sourceId,
                Began: resolvedAt && <When at={alert.since} />,
                'Last heard': <When at={alert.lastHeardAt} />,
                Event: alert.eventId,
                'Id for the CLI': alert.id,
              }}
            />
          </div>
        </Section>
      </div>
    </>
  );
}

function Entry({ entry, title }: { entry: TimelineEntry; title: string }): VNode {
  if (entry.kind === 'firing') return <strong>Fired as {entry.severity}</strong>;
  if (entry.kind === 'resolved')
    return (
      <>
        <strong>Resolved</strong> <bdi>{entry.reason}</bdi>
      </>
    );
  return (
    <>
      {STATES[entry.state]} to <DestinationLink id={entry.destinationId} /> <Fate of={entry} />
      {entry.title && !title.startsWith(entry.title) && <p dir="auto">{entry.title}</p>}
    </>
  );
}

function Resolve({ alert: { id, title } }: { alert: AlertDetails }): VNode {
  return (
    <Action
      label="Resolve"
      question="Resolve this alert by hand?"
      run={({ reason }) => ask('resolve', { id, reason }).then(() => `Resolved "${title}".`)}
    >
      <p>
        All who were told of it are sent a resolve. If its sender goes on firing, it opens again and pings, so
        mute one that is still on.
      </p>
      <Field label="Reason" name="reason" />
    </Action>
  );
}
