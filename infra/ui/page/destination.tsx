import type { VNode } from 'preact';
import { describeCause, plural } from '../../../functions/admin/words.js';
import type { DestinationStatus } from '../../../functions/index.js';
import { Action } from './action.js';
import { hrefOf } from './address.js';
import { ask, useAnswer } from './ask.js';
import { Discard, Events } from './events.js';
import { Journal } from './journal.js';
import { NewMute } from './mutes.js';
import type { StatusAnswer } from './overview.js';
import { Pages } from './pages.js';
import { Badge, count, Empty, Facts, Section, Shown, When } from './parts.js';

export function Destination({ id, status }: { id: string; status: StatusAnswer }): VNode {
  const own = status.value?.destinations.find((one) => one.id === id);
  return (
    <>
      <h1>
        <bdi>{id}</bdi> {own && <Badge word={own.status} />}
      </h1>
      <Shown answer={status}>
        {() => (own ? <Summary destination={own} /> : <Empty>There is no such destination.</Empty>)}
      </Shown>
      <Section title="Backlog">
        <Pages name="backlog" input={{ id, limit: 25 }} ifEmpty="Nothing is waiting, muted or parked.">
          {(events) => <Events events={events} />}
        </Pages>
        <p>
          <a href={hrefOf('alerts', { destinationId: id })}>All its recent notifications</a>
        </p>
      </Section>
      {own?.service && <Settings id={id} />}
      <Journal destinationId={id} />
    </>
  );
}

function Summary({ destination }: { destination: DestinationStatus }): VNode {
  const { id, service, status, lastError, failingSince, lastFailureAt, coolingDownUntil, disabledAt } =
    destination;
  return (
    <>
      {!service && (
        <p class="notice bad">
          Jobs name this id, but nobody has saved it. Save it and replay, or mend the sender and discard.
        </p>
      )}
      {service && lastError && <p class="notice bad">Last error: {describeCause(lastError)}</p>}
      <div class="buttons">
        {service && service !== 'route' && <Action label="Test" run={() => test(id)} />}
        {service && <Switch id={id} isDisabled={status === 'disabled'} />}
        {service && <Replay id={id} />}
        {service && <NewMute destinationId={id} />}
        <Discard id={id} />
      </div>
      <Facts
        facts={{
          Waiting: count(destination.waiting),
          Parked: count(destination.parked),
          'Failures in a row': count(destination.consecutiveFailures),
          'First failure': failingSince && <When at={failingSince} />,
          'Last failure': lastFailureAt && <When at={lastFailureAt} />,
          'Next try': coolingDownUntil && <When at={coolingDownUntil} />,
          [`Disabled (${destination.disabledReason})`]: disabledAt && <When at={disabledAt} />,
        }}
      />
    </>
  );
}

async function test(id: string): Promise<string> {
  const { delivered, durationMs, failure } = await ask('test', { id });
  if (!delivered) throw new Error(`The test message was not delivered: ${describeCause(failure)}`);
  return `The test message was delivered in ${durationMs} ms.`;
}

/** One button for both, so that it keeps the focus. */
function Switch({ id, isDisabled }: { id: string; isDisabled: boolean }): VNode {
  return isDisabled ? (
    <Action
      label="Enable"
      run={() => ask('enable', { id }).then(() => `Enabled ${id}. What was parked goes out now.`)}
    />
  ) : (
    <Action
      label="Disable"
      question={`Disable ${id}?`}
      run={() => ask('disable', { id }).then(() => `Disabled ${id}.`)}
    >
      <p>It will page nobody. Its notifications are parked until someone enables it.</p>
    </Action>
  );
}

function Replay({ id }: { id: string }): VNode {
  const run = async (): Promise<string> =>
    `Queued ${plural((await ask('replay', { id })).replayed, 'parked notification')} again.`;
  return (
    <Action label="Replay" question={`Replay what is parked for ${id}?`} run={run}>
      <p>The newest parked notification of each event is sent again, which can page people.</p>
    </Action>
  );
}

function Settings({ id }: { id: string }): VNode {
  return (
    <details>
      <summary>Settings, without the secrets</summary>
      <Shown answer={useAnswer('destination', { id }, false)}>
        {(value) => <pre>{JSON.stringify(value, null, 2)}</pre>}
      </Shown>
    </details>
  );
}
