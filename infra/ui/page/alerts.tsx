import type { VNode } from 'preact';
import { type Fields, fieldsOf, hrefOf } from './address.js';
import { refresh } from './ask.js';
import { Events } from './events.js';
import { NewMute } from './mutes.js';
import { Pages } from './pages.js';
import { Field } from './parts.js';

export function Alerts({ fields }: { fields: Fields }): VNode {
  const { alertId, title, destinationId, group, outcome = '' } = fields;
  const search = (event: Event): void => {
    event.preventDefault();
    const href = hrefOf('alerts', fieldsOf(event.target as HTMLFormElement));
    if (href === location.hash) refresh();
    else location.hash = href;
  };
  return (
    <>
      <h1>{alertId === undefined ? 'Alerts' : `Alert ${alertId}`}</h1>
      <form class="search" onSubmit={search}>
        <Field label="Title holds" name="title" defaultValue={title} />
        <Field label="Alert id" name="alertId" defaultValue={alertId} />
        <Field label="Destination" name="destinationId" defaultValue={destinationId} />
        <Field label="Group" name="group" defaultValue={group} />
        <label>
          Outcome
          <select name="outcome">
            {['', 'delivered', 'waiting', 'parked', 'superseded'].map((value) => (
              <option key={value} value={value} selected={value === outcome}>
                {value || 'any'}
              </option>
            ))}
          </select>
        </label>
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {alertId !== undefined && (
        <div class="buttons">
          <NewMute alertId={alertId} />
        </div>
      )}
      <Pages
        name="history"
        input={{ ...fields, limit: 25 }}
        // Without an alert, each search reads through the table.
        isLive={alertId !== undefined}
        ifEmpty="No notification of the last 14 days matches."
      >
        {(events) => <Events events={events} />}
      </Pages>
    </>
  );
}
