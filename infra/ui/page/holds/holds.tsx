import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { describeMatch } from '../../../../functions/admin/words.js';
import type { HeldBy, Mute, NestedRule, RedactedDestination, Schedule } from '../../../../functions/index.js';
import { Action } from '../action.js';
import { hrefOf } from '../address.js';
import { ask, useAnswer } from '../ask.js';
import { DestinationLink, Empty, Nothing, Section, Shown, Table } from '../parts.js';
import { counted, LatestStatus } from '../status.js';
import { When } from '../time.js';
import { NewMute } from './new-mute.js';

export function Holds(): VNode {
  return (
    <>
      <h1>What holds pages back</h1>
      <Section title="Mutes">
        <div class="buttons">
          <NewMute label="New mute" />
        </div>
        <Shown answer={useContext(LatestStatus)}>{({ mutes }) => <Mutes mutes={mutes} />}</Shown>
      </Section>
      <Section title="Inhibitions">
        <Inhibitions />
      </Section>
      <Section title="Schedules">
        <Schedules />
      </Section>
    </>
  );
}

/** How many notifications a rule holds at each destination, and the way to their alerts. */
function Holding({ kind, id }: HeldBy): VNode {
  const { value, error } = useContext(LatestStatus);
  const none = value && !error ? 'no notification' : 'not known';
  const places = (value?.destinations ?? []).flatMap((destination) =>
    (destination.heldBy ?? []).flatMap((one) =>
      one.kind === kind && one.id === id ? `${counted(one.count)} at ${destination.id}` : [],
    ),
  );
  return <a href={hrefOf('alerts', { holdKind: kind, holdId: id })}>{places.join(', ') || none}</a>;
}

function Mutes({ mutes }: { mutes: Mute[] }): VNode {
  if (mutes.length === 0) return <Nothing>Nothing is muted.</Nothing>;
  return (
    <Table
      rows={mutes}
      keyOf={({ id }) => id}
      columns={{
        Match: ({ id, match, destinationId, isSilence }) => (
          <>
            <code>{describeMatch(match)}</code>
            <p class="quiet">
              {isSilence ? 'Silence' : 'Mute'} {id}, at{' '}
              {destinationId ? <DestinationLink id={destinationId} /> : 'all destinations'}
            </p>
          </>
        ),
        Holds: ({ id, from }) =>
          from ? (
            <>
              from <When at={from} />
            </>
          ) : (
            <Holding kind="mute" id={id} />
          ),
        Ends: ({ until }) => <When at={until} />,
        Why: ({ reason, createdBy }) => (
          <>
            <p dir="auto">{reason}</p>
            <p class="quiet">{createdBy}</p>
          </>
        ),
        Action: ({ id, match }) => (
          <Action
            label="Unmute"
            question={`End the mute of ${describeMatch(match)}?`}
            run={() => ask('unmute', { id }).then(() => 'Ended the mute.')}
          >
            <p>What it holds and is still firing can then page people.</p>
          </Action>
        ),
      }}
    />
  );
}

function Inhibitions(): VNode {
  return (
    <Shown answer={useAnswer('inhibitions', {})}>
      {(inhibitions) =>
        inhibitions.length === 0 ? (
          <Empty>
            There is none. Add one with <code>alertpost inhibitions put</code>, or in CDK.
          </Empty>
        ) : (
          <Table
            rows={inhibitions}
            keyOf={({ id }) => id}
            columns={{
              Inhibition: ({ id }) => id,
              Cause: ({ when }) => <code>{describeMatch(when)}</code>,
              Symptoms: ({ hold }) => <code>{describeMatch(hold)}</code>,
              'Equal in': ({ equal }) => equal.join(', ') || undefined,
              Holds: ({ id }) => <Holding kind="inhibition" id={id} />,
            }}
          />
        )
      }
    </Shown>
  );
}

function describeSchedule({ timeZone = 'UTC', daysOfMonth, ...fields }: Schedule): string {
  const { weekdays, times, months, years } = fields;
  const parts = [years, months, daysOfMonth?.map((day) => `day ${day}`), weekdays].map((one) =>
    one?.join(', ').replaceAll(':', ' to '),
  );
  return `${[...parts, times?.join(', ')].filter(Boolean).join('; ') || 'always'} (${timeZone})`;
}

/** Those of a destination, or of a route's rule and the rules within it. */
function schedulesOf({
  muteDuring = [],
  activeDuring = [],
  match,
  rules = [],
}: NestedRule | RedactedDestination): string[] {
  const whose = match ? `For ${describeMatch(match)}: ` : '';
  return [
    ...muteDuring.map((one) => `${whose}muted during ${describeSchedule(one)}`),
    ...activeDuring.map((one) => `${whose}active during ${describeSchedule(one)}`),
    ...rules.flatMap(schedulesOf),
  ];
}

function Schedules(): VNode {
  return (
    <Shown answer={useAnswer('destinations', {})}>
      {(destinations) => {
        const rows = destinations.filter((one) => schedulesOf(one).length > 0);
        if (rows.length === 0) return <Empty>No destination or route has a schedule.</Empty>;
        return (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            columns={{
              'Set on': ({ id }) => <DestinationLink id={id} />,
              When: (one) => schedulesOf(one).map((words, index) => <p key={index}>{words}</p>),
              Holds: ({ id }) => <Holding kind="schedule" id={id} />,
            }}
          />
        );
      }}
    </Shown>
  );
}
