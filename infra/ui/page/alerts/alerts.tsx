import type { VNode } from 'preact';
import { useContext, useEffect, useRef } from 'preact/hooks';
import { plural } from '../../../../functions/admin/words.js';
import { SEVERITIES } from '../../../../functions/contract/api/severity.js';
import type { HeldBy } from '../../../../functions/index.js';
import { COUNT_UP_TO } from '../../wire.js';
import { Action } from '../action.js';
import { type Fields, fieldsOf, hrefOf, hrefWith } from '../address.js';
import { ask, type Input, type Pace, useAnswer } from '../ask.js';
import { NewMute } from '../holds/new-mute.js';
import { Pages } from '../pages.js';
import { Nothing, Section, Shown } from '../parts.js';
import { counted, LatestStatus } from '../status.js';
import { clockOf } from '../time.js';
import { AlertList } from './list.js';
import { parseSearch } from './search.js';
import { Verdict } from './verdict.js';

const PAGE = 50;
/** A search of the resolved alerts can read a month of them. */
const SELDOM: Pace = { minRestMs: 60_000 };

export function Alerts({ fields }: { fields: Fields }): VNode {
  const { search, severity, holdKind, holdId, alertGroup } = fields;
  const { text, match } = parseSearch(search, severity);
  const heldBy = holdId ? ({ kind: holdKind, id: holdId } as HeldBy) : undefined;
  const isResolved = fields.state === 'resolved';
  const input = {
    state: isResolved ? 'resolved' : 'firing',
    text,
    match,
    heldBy,
    alertGroup,
    limit: PAGE,
  } as const;
  const within = heldBy
    ? `what the ${holdKind} ${holdId} holds`
    : alertGroup && 'the firing members of one alert group';
  const status = useContext(LatestStatus);
  const counts = status.error ? undefined : status.value?.alerts;
  return (
    <>
      <Verdict />
      <div class="heading">
        <h1>{isResolved ? 'Resolved' : counts ? `${counted(...Object.values(counts))} firing` : 'Firing'}</h1>
        <p class="chips">
          {SEVERITIES.map((one) => {
            const count = isResolved ? undefined : counts?.[one];
            const href = hrefWith({ severity: one === severity ? undefined : one });
            return (
              (count !== 0 || one === severity) && (
                <a key={one} class={one} href={href} aria-current={one === severity}>
                  {count !== undefined && counted(count)} {one}
                </a>
              )
            );
          })}
          {!isResolved && Object.values(counts ?? {}).includes(COUNT_UP_TO) && (
            <Action label="Count all" run={countAll} />
          )}
        </p>
        <a class="button" href={hrefWith({ state: isResolved ? undefined : 'resolved' })}>
          {isResolved ? 'Show firing' : 'Show resolved'}
        </a>
      </div>
      <Search search={search} />
      {within && (
        <p class="buttons">
          Only {within}.
          <a class="button" href={hrefOf('alerts')}>
            Show all
          </a>
        </p>
      )}
      {(text || match) && !within && !isResolved && (
        <div class="buttons quiet">
          {text ? (
            'A mute cannot match words. To mute a search, write it as matchers, such as host="db-1".'
          ) : (
            <NewMute label="Mute this search" match={match} />
          )}
        </div>
      )}
      <Pages
        name="alerts"
        input={input}
        pace={isResolved && (text || match) ? SELDOM : undefined}
        ifEmpty={<NoAlerts input={input} />}
      >
        {(alerts, isAll) => (
          <AlertList alerts={alerts} isGrouped={!alertGroup && !isResolved} isPart={!isAll} />
        )}
      </Pages>
    </>
  );
}

/** It reads every firing alert, which a refresh must not. */
async function countAll(): Promise<string> {
  return `Counted ${plural(await ask('matching', {}), 'firing alert')} at ${clockOf(new Date())}.`;
}

function Search({ search = '' }: { search?: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  // Not as `value`, which each refresh would put back over what is being typed.
  useEffect(() => {
    if (input.current) input.current.value = search;
  }, [search]);
  const submit = (event: Event): void => {
    event.preventDefault();
    location.hash = hrefWith(fieldsOf(event.target as HTMLFormElement));
  };
  return (
    <form class="search" onSubmit={submit}>
      <input
        ref={input}
        type="search"
        name="search"
        aria-label="Search"
        dir="auto"
        autocapitalize="off"
        placeholder='disk db-1 team="db"'
      />
      <button type="submit">Search</button>
    </form>
  );
}

function NoAlerts({ input }: { input: Input<'alerts'> }): VNode {
  const { state, text, match, heldBy, alertGroup } = input;
  if (state === 'resolved') return <Nothing>No such alert has resolved in the last 30 days.</Nothing>;
  const isSearch = Boolean(text || match?.matchers?.length);
  return (
    <>
      <Nothing>
        {text || match || heldBy || alertGroup ? 'No such alert is firing.' : 'Nothing is firing.'}
      </Nothing>
      {isSearch && <Resolved input={{ text, match, state: 'resolved', limit: 10 }} />}
    </>
  );
}

/** Whoever was paged a while ago searches for an alert that may be over by now. */
function Resolved({ input }: { input: Input<'alerts'> }): VNode {
  return (
    <Shown answer={useAnswer('alerts', input, SELDOM)}>
      {(alerts) =>
        alerts.length > 0 && (
          <Section title="Lately resolved">
            <AlertList alerts={alerts} />
          </Section>
        )
      }
    </Shown>
  );
}
