import type { VNode } from 'preact';
import { describeSource } from '../../../functions/admin/words.js';
import type { StatusAnswer } from './overview.js';
import { DestinationLink, Empty, Shown, Table, When } from './parts.js';

export function Sources({ status }: { status: StatusAnswer }): VNode {
  return (
    <>
      <h1>Sources</h1>
      <Shown answer={status}>
        {({ sources }) =>
          sources.length === 0 ? (
            <Empty>
              There is no source yet. Add one with <code>alertpost sources put</code>, or in CDK.
            </Empty>
          ) : (
            <Table
              rows={sources}
              keyOf={({ id }) => id}
              columns={{
                Source: ({ id }) => id,
                Format: ({ format }) => format,
                To: ({ to }) => <DestinationLink id={to} />,
                'Last heard': ({ lastHeardAt }) => (lastHeardAt ? <When at={lastHeardAt} /> : 'never'),
                Notes: (source) => describeSource(source),
              }}
            />
          )
        }
      </Shown>
    </>
  );
}
