import type { VNode } from 'preact';
import { Pages } from './pages.js';
import { DestinationLink, Section, Table, When } from './parts.js';

export function Journal({ destinationId }: { destinationId?: string }): VNode {
  return (
    <Section title="Who did what">
      <Pages name="actions" input={{ destinationId, limit: 8 }} ifEmpty="No actions in the last 90 days.">
        {(actions) => (
          <Table
            rows={actions}
            keyOf={({ cursor }) => cursor}
            columns={{
              When: ({ at }) => <When at={at} />,
              Who: ({ by }) => by,
              Action: ({ action }) => action,
              Destination: (one) => one.destinationId && <DestinationLink id={one.destinationId} />,
              Detail: ({ detail }) => detail,
            }}
          />
        )}
      </Pages>
    </Section>
  );
}
