import { render, type VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Announce, type Notice } from './action.js';
import { type Fields, hrefOf, useAddress } from './address.js';
import { AlertScreen } from './alerts/alert.js';
import { Alerts } from './alerts/alerts.js';
import type { Answer } from './ask.js';
import { Delivery } from './delivery/delivery.js';
import { Destination } from './delivery/destination.js';
import { keepFocusIn } from './focus.js';
import { Holds } from './holds/holds.js';
import { Journal } from './journal.js';
import { Noise } from './noise.js';
import { Outcome } from './outcome.js';
import { OutOfDate } from './parts.js';
import { counted, LatestStatus, type Status, useStatus } from './status.js';
import { Clock } from './time.js';

const MENU = { alerts: 'Alerts', delivery: 'Delivery', holds: 'Holds', noise: 'Noise', actions: 'Actions' };

const SCREENS: [name: string, View: (props: { fields: Fields }) => VNode, under: keyof typeof MENU][] = [
  ['alert', AlertScreen, 'alerts'],
  ['delivery', Delivery, 'delivery'],
  ['destination', Destination, 'delivery'],
  ['holds', Holds, 'holds'],
  ['noise', Noise, 'noise'],
  ['actions', Journal, 'actions'],
];

function titleOf({ value, error }: Answer<Status>): string {
  if (error) return 'OUT OF DATE · alertpost';
  if (!value) return 'alertpost';
  const { alerts, findings } = value;
  return `${findings.length > 0 ? '⚠ ' : ''}${counted(...Object.values(alerts))} firing · alertpost`;
}

function App(): VNode {
  const { screen, fields } = useAddress();
  const [, View = Alerts, under = 'alerts'] = SCREENS.find(([name]) => name === screen) ?? [];
  const place = hrefOf(screen, { id: fields.id });
  // Here, so that no screen waits for it again.
  const status = useStatus();
  const [notice, setNotice] = useState<Notice>();
  const main = useRef<HTMLElement>(null);
  useEffect(() => keepFocusIn(main.current as HTMLElement), []);
  useEffect(() => {
    setNotice(undefined);
    if (location.hash) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place, fields.after]);
  const title = titleOf(status);
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <LatestStatus.Provider value={status}>
      <Announce.Provider value={setNotice}>
        <header>
          <nav>
            <strong>alertpost</strong>
            {Object.entries(MENU).map(([name, label]) => (
              <a key={name} href={hrefOf(name)} aria-current={name === under && 'page'}>
                {label}
              </a>
            ))}
            {status.at && (
              <small>
                As of <Clock at={status.at} />
              </small>
            )}
          </nav>
          {status.error && <OutOfDate answer={status} />}
        </header>
        <main ref={main} tabIndex={-1} class={status.error && 'stale'}>
          <View key={place} fields={fields} />
        </main>
        <div class="outcome" role="status">
          {notice && (
            <Outcome
              notice={notice}
              onDismiss={() => {
                setNotice(undefined);
                main.current?.focus({ preventScroll: true });
              }}
            />
          )}
        </div>
      </Announce.Provider>
    </LatestStatus.Provider>
  );
}

render(<App />, document.body);
