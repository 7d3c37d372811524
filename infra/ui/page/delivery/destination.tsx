import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { describeCause, plural } from '../../../../functions/admin/words.js';
import type { DestinationStatus } from '../../../../functions/index.js';
import { Action, type Notice } from '../action.js';
import { type Fields, hrefOf } from '../address.js';
import { ask, useAnswer } from '../ask.js';
import { NewMute } from '../holds/new-mute.js';
import { Facts, Nothing, Shown } from '../parts.js';
import { LatestStatus } from '../status.js';
import { When } from '../time.js';
import { Backlog } from './backlog.js';
import { describeBacklog } from './condition.js';
import { Condition } from './delivery.js';

export function Destination({ fields: { id = '' } }: { fields: Fields }): VNode {
  const status = useContext(LatestStatus);
  const own = status.value?.destinations.find((one) => one.id === id);
  return (
    <>
      <h1>
        <bdi>{id}</bdi> {own && <Condition of={own} />}
      </h1>
      <Shown answer={status}>
        {() => (own ? <Summary destination={own} /> : <Nothing>There is no such destination.</Nothing>)}
      </Shown>
      <Backlog id={id} />
      <p>
        <a href={hrefOf('actions', { destinationId: id })}>Who did what here</a>
      </p>
      {own?.service && <Settings id={id} />}
    </>
  );
}

function Summary({ destination }: { destination: DestinationStatus }): VNode {
  const { id, name, service, status, parked, failingSince, lastFailureAt, coolingDownUntil, disabledAt } =
    destination;
  if (!service)
    return (
      <p class="notice bad">
        Jobs name this id, but nobody has saved it. Save it, or mend the sender and discard.
      </p>
    );
  const cause = describeCause(destination.lastError ?? destination.parkedCause);
  return (
    <>
      {cause && <p class="notice bad">Last error: {cause}</p>}
      <div class="buttons">
        {service !== 'route' && service !== 'none' && <Action label="Test" run={() => test(id)} />}
        <Switch id={id} isDisabled={status === 'disabled'} />
        {parked > 0 && <Replay id={id} />}
        <NewMute label="Mute" destinationId={id} />
      </div>
      <div class="card">
        <Facts
          facts={{
            Name: name && <bdi>{name}</bdi>,
            Service: service,
            Backlog: describeBacklog(destination),
            'Failures in a row': destination.consecutiveFailures || undefined,
            'First failure': failingSince && <When at={failingSince} />,
            'Last failure': lastFailureAt && <When at={lastFailureAt} />,
            'Next try': coolingDownUntil && <When at={coolingDownUntil} />,
            [`Disabled (${destination.disabledReason})`]: disabledAt && <When at={disabledAt} />,
          }}
        />
      </div>
    </>
  );
}

/** It names the destination, since another may be on the screen by the time that the answer comes. */
async function test(id: string): Promise<string> {
  const { delivered, durationMs, failure } = await ask('test', { id }).catch(({ message }: Error) => {
    throw new Error(`The test of ${id} has no result. ${message}`);
  });
  if (!delivered) throw new Error(`${id} did not take the test message: ${describeCause(failure)}`);
  return `${id} took the test message in ${durationMs} ms.`;
}

/** One button for both, so that it keeps the focus. */
function Switch({ id, isDisabled }: { id: string; isDisabled: boolean }): VNode {
  return isDisabled ? (
    <Action
      label="Enable"
      run={() => ask('enable', { id }).then(() => ({ text: `Enabled ${id}.`, follows: id }))}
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
  const run = async (): Promise<Notice> => {
    const { replayed, isDisabled } = await ask('replay', { id });
    return isDisabled
      ? { text: `${id} is disabled, so nothing goes out until you enable it.`, isBad: true }
      : { text: `Queued ${plural(replayed, 'notification')} for another attempt at ${id}.`, follows: id };
  };
  return (
    <Action label="Replay" question={`Replay what is parked for ${id}?`} run={run}>
      <p>The newest parked notification of each event is tried again, which can page people.</p>
    </Action>
  );
}

function Settings({ id }: { id: string }): VNode {
  return (
    <details>
      <summary>Settings, without the secrets</summary>
      <Shown answer={useAnswer('destination', { id }, { isLive: false })}>
        {(value) => <pre class="card">{JSON.stringify(value, null, 2)}</pre>}
      </Shown>
    </details>
  );
}
