import type { VNode } from 'preact';
import { Pages } from './pages.js';
import { DestinationLink, Empty, Table } from './parts.js';
import { clockOf, When } from './time.js';

/** As a mute's entry has them. */
const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]{12}Z/g;

const DEEDS: Record<string, string> = {
  putDestination: 'Saved the destination',
  deleteDestination: 'Deleted the destination',
  testDestination: 'Sent a test message',
  disable: 'Disabled it',
  enable: 'Enabled it',
  replay: 'Replayed what was parked',
  discard: 'Discarded notifications',
  redrive: 'Moved dead letters back',
  resolve: 'Resolved an alert',
  mute: 'Made a mute',
  unmute: 'Ended a mute',
  putInhibition: 'Saved an inhibition',
  deleteInhibition: 'Deleted an inhibition',
};

export function Journal({ fields: { destinationId } }: { fields: { destinationId?: string } }): VNode {
  return (
    <>
      <h1>
        Who did what{' '}
        {destinationId && (
          <>
            at <DestinationLink id={destinationId} />
          </>
        )}
      </h1>
      <Pages
        name="actions"
        input={{ destinationId, limit: 25 }}
        ifEmpty={<Empty>No actions in the last 90 days.</Empty>}
      >
        {(actions) => (
          <Table
            rows={actions}
            keyOf={({ cursor }) => cursor}
            columns={{
              When: ({ at }) => <When at={at} />,
              Who: ({ by }) => by,
              What: ({ action }) => DEEDS[action] ?? action,
              Destination: (one) => one.destinationId && <DestinationLink id={one.destinationId} />,
              Detail: ({ detail }) =>
                detail && (
                  <bdi>
                    {detail.replace(ISO_TIME, (time) => (Date.parse(time) ? clockOf(new Date(time)) : time))}
                  </bdi>
                ),
            }}
          />
        )}
      </Pages>
    </>
  );
}
