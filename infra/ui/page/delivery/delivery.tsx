import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { describeCause, describeCount, describeSource, plural } from '../../../../functions/admin/words.js';
import type { DestinationStatus, SourceStatus } from '../../../../functions/index.js';
import { type Fields, hrefWith } from '../address.js';
import { Pages } from '../pages.js';
import { Badge, DestinationLink, Empty, Section, Shown, Table, type Tone } from '../parts.js';
import { LatestStatus, type Status } from '../status.js';
import { When } from '../time.js';
import { conditionOf, describeBacklog } from './condition.js';

const MAX_DESTINATIONS = 100;
const WORST_FIRST: Record<Tone, number> = { bad: 0, wary: 1, good: 2, plain: 2 };

export function Delivery({ fields }: { fields: Fields }): VNode {
  return (
    <>
      <h1>Delivery</h1>
      <Shown answer={useContext(LatestStatus)}>
        {(status) => (
          <>
            <Destinations all={status.destinations} find={fields.find} />
            <Sources status={status} />
            <Queue status={status} />
          </>
        )}
      </Shown>
    </>
  );
}

export function Condition({ of }: { of: DestinationStatus }): VNode {
  const [word, tone] = conditionOf(of, useContext(LatestStatus));
  return <Badge tone={tone}>{word}</Badge>;
}

function Destinations({ all, find = '' }: { all: DestinationStatus[]; find?: string }): VNode {
  const status = useContext(LatestStatus);
  const rankOf = (one: DestinationStatus): number => WORST_FIRST[conditionOf(one, status)[1]];
  const words = find.toLowerCase().split(/\s+/);
  const found = all
    .filter(({ id, name, service }) =>
      words.every((word) => [id, name, service].join(' ').toLowerCase().includes(word)),
    )
    .sort((a, b) => rankOf(a) - rankOf(b));
  if (all.length === 0)
    return (
      <Empty>
        There is no destination yet. Add one with <code>alertpost destinations put</code>, or in CDK.
      </Empty>
    );
  return (
    <Section title="Destinations">
      <p class="search">
        <input
          type="search"
          aria-label="Find a destination"
          placeholder="Find by id, name or service"
          defaultValue={find}
          onInput={({ currentTarget }) => location.replace(hrefWith({ find: currentTarget.value }))}
        />
      </p>
      <Table
        rows={found.slice(0, MAX_DESTINATIONS)}
        keyOf={({ id }) => id}
        columns={{
          Destination: ({ id, name, service }) => (
            <>
              <DestinationLink id={id} />
              <p class="quiet">
                {service}
                {name && ' · '}
                <bdi>{name}</bdi>
              </p>
            </>
          ),
          State: (one) => <Condition of={one} />,
          Backlog: describeBacklog,
          'Last error': ({ lastError, parkedCause }) => describeCause(lastError ?? parkedCause),
        }}
      />
      {found.length > MAX_DESTINATIONS && (
        <p class="quiet">
          These are {MAX_DESTINATIONS} of {describeCount(found.length)}, those in trouble first. Type above to
          find another.
        </p>
      )}
    </Section>
  );
}

function Sources({ status: { sources, findings } }: { status: Status }): VNode {
  const { error } = useContext(LatestStatus);
  const stateOf = ({ id, silentSince, lastHeardAt }: SourceStatus): [string, Tone] => {
    if (error) return ['not known', 'plain'];
    if (silentSince) return ['silent', 'bad'];
    if (findings.some(({ sourceId }) => sourceId === id)) return ['losing alerts', 'bad'];
    return lastHeardAt ? ['heard', 'plain'] : ['never heard', 'wary'];
  };
  return (
    <Section title="Sources">
      {sources.length === 0 ? (
        <Empty>
          There is no source yet. Add one with <code>alertpost sources put</code>, or in CDK.
        </Empty>
      ) : (
        <Table
          rows={sources.toSorted((a, b) => WORST_FIRST[stateOf(a)[1]] - WORST_FIRST[stateOf(b)[1]])}
          keyOf={({ id }) => id}
          columns={{
            Source: ({ id, format }) => (
              <>
                {id}
                <p class="quiet">{format}</p>
              </>
            ),
            State: (source) => <Badge tone={stateOf(source)[1]}>{stateOf(source)[0]}</Badge>,
            To: ({ to }) => <DestinationLink id={to} />,
            'Last heard': ({ lastHeardAt }) => lastHeardAt && <When at={lastHeardAt} />,
            Notes: describeSource,
          }}
        />
      )}
    </Section>
  );
}

function Queue({ status: { queue } }: { status: Status }): VNode {
  return (
    <Section title="Queue">
      <p>
        {plural(queue.ready, 'message')} ready, and {plural(queue.deadLetters, 'dead letter')}.
      </p>
      {queue.deadLetters > 0 && (
        <Pages
          name="unreadable"
          input={{ limit: 8 }}
          ifEmpty={
            <Empty>None is on record as unreadable. "alertpost redrive" moves readable ones back.</Empty>
          }
        >
          {(messages) => (
            <Table
              rows={messages}
              keyOf={({ cursor }) => cursor}
              columns={{
                Sent: ({ at }) => <When at={at} />,
                'Message group': ({ groupId }) => groupId,
                'Why it is unreadable': ({ cause }) => cause,
              }}
            />
          )}
        </Pages>
      )}
    </Section>
  );
}
