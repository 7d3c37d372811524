import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Alert, HeldBy } from '../../../../functions/index.js';
import { hrefOf } from '../address.js';
import { DestinationLink, type Tone } from '../parts.js';
import { LatestStatus } from '../status.js';
import { Clock } from '../time.js';

interface Line {
  tone: Tone;
  words: string;
  /** That of a destination. */
  id?: string;
  at?: Date;
  cause?: string;
}

const HOLDS = {
  mute: 'Muted',
  schedule: 'Held by the schedule of',
  inhibition: 'Inhibited by',
  holdResolve: 'Held by',
};

/** The worst news first. */
export function linesOf({ told, stoppedAt, heldBy }: Alert): Line[] {
  const lines = [...told, ...stoppedAt].map((page): Line => {
    const { destinationId: id, outcome, lastErrorMessage: cause } = page;
    if (outcome === 'delivered') return { tone: 'good', words: 'Told', id, at: page.at };
    if (outcome === 'dropped') return { tone: 'plain', words: 'Dropped on purpose at', id };
    if (outcome === 'parked') return { tone: 'bad', words: 'Not told: parked at', id, cause };
    if (outcome === 'superseded') return { tone: 'wary', words: 'Not told: never sent to', id };
    return { tone: cause ? 'bad' : 'wary', words: `Not told${heldBy.length > 0 ? '' : ' yet'}:`, id, cause };
  });
  const order: Tone[] = ['bad', 'wary', 'good', 'plain'];
  return lines.length > 0
    ? lines.sort((a, b) => order.indexOf(a.tone) - order.indexOf(b.tone))
    : [{ tone: 'wary', words: 'Nobody is known to have been told' }];
}

export function Told({ alert }: { alert: Alert }): VNode {
  return (
    <ul class="told">
      {linesOf(alert).map(({ tone, words, id, at, cause }) => (
        <li key={id} class={tone}>
          <strong>{words}</strong> {id && <DestinationLink id={id} />} {at && <Clock at={at} />}
          {cause && <p class="quiet">{cause}</p>}
        </li>
      ))}
      {alert.heldBy.map(({ kind, id }) => (
        <Hold key={kind + id} kind={kind} id={id} />
      ))}
    </ul>
  );
}

function Hold({ kind, id }: HeldBy): VNode {
  const mute = useContext(LatestStatus).value?.mutes.find((one) => kind === 'mute' && one.id === id);
  return (
    <li class="wary">
      <strong>{HOLDS[kind]}</strong>{' '}
      <a href={hrefOf('holds')}>
        {mute ? (
          <>
            until <Clock at={mute.until} />
          </>
        ) : (
          id
        )}
      </a>
      {mute?.reason && (
        <p class="quiet" dir="auto">
          {mute.reason}
        </p>
      )}
    </li>
  );
}
