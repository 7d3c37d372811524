import type { VNode } from 'preact';
import { describeMatch } from '../../../functions/admin/words.js';
import { splitPattern } from '../../../functions/util/pattern.js';
import { Action } from './action.js';
import type { Fields } from './address.js';
import { ask, useAnswer } from './ask.js';
import { DestinationLink, Empty, Field, Shown, Table, When } from './parts.js';

const HOURS = { '1 hour': 1, '15 minutes': 0.25, '4 hours': 4, '1 day': 24, '7 days': 168 };

export function Mutes(): VNode {
  return (
    <>
      <h1>Mutes</h1>
      <div class="buttons">
        <NewMute />
      </div>
      <Shown answer={useAnswer('mutes', {})}>
        {(mutes) =>
          mutes.length === 0 ? (
            <Empty>Nothing is muted.</Empty>
          ) : (
            <Table
              rows={mutes}
              keyOf={({ id }) => id}
              columns={{
                Match: ({ match }) => describeMatch(match),
                Destination: ({ destinationId }) =>
                  destinationId ? <DestinationLink id={destinationId} /> : 'all',
                Starts: ({ from }) => from && <When at={from} />,
                Ends: ({ until }) => <When at={until} />,
                Reason: ({ reason }) => reason,
                By: ({ createdBy }) => createdBy,
                Action: ({ id }) => <Unmute id={id} />,
              }}
            />
          )
        }
      </Shown>
    </>
  );
}

function Unmute({ id }: { id: string }): VNode {
  return (
    <Action
      label="Unmute"
      question="End this mute?"
      run={() => ask('unmute', { id }).then(() => 'Ended the mute.')}
    >
      <p>What is still firing goes out now, which can page people.</p>
    </Action>
  );
}

export function NewMute({ destinationId, alertId }: { destinationId?: string; alertId?: string }): VNode {
  return (
    <Action label="Mute" question="Hold back firings" run={mute}>
      <p>
        A firing must match every field that you fill in. In the alert id, group and label, * stands for any
        text.
      </p>
      <Field label="Destination" name="destinationId" defaultValue={destinationId} />
      <Field label="Alert id" name="alertId" defaultValue={alertId} />
      <Field label="Group" name="group" />
      <Field label="Label" name="label" placeholder="host=web-*" />
      <Field label="Matchers" name="matchers" placeholder='team=~"db|infra", env!="dev"' />
      <label>
        For
        <select name="hours">
          {Object.entries(HOURS).map(([name, hours]) => (
            <option key={name} value={hours}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <Field label="Reason" name="reason" />
      <label class="choice">
        <input type="checkbox" name="all" /> With no field, mute every firing everywhere
      </label>
    </Action>
  );
}

async function mute({
  destinationId,
  alertId,
  group,
  label,
  matchers,
  hours,
  reason,
  all,
}: Fields): Promise<string> {
  const [name, pattern = ''] = splitPattern(label ?? '')?.map((part) => part.trim()) ?? [];
  if (label && !name) throw new Error('Write the label as name=pattern, such as host=web-*.');
  const given = {
    alertId,
    group,
    labels: name ? { [name]: pattern } : undefined,
    matchers: matchers ? [matchers] : undefined,
  };
  const match = Object.values(given).some(Boolean) ? given : undefined;
  if (!match && !destinationId && !all) throw new Error('Say what to mute, or tick the box.');
  await ask('mute', { destinationId, match, reason, seconds: Number(hours) * 3600 });
  return `Muted ${describeMatch(match)} for ${destinationId ?? 'all destinations'}.`;
}
