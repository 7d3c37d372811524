import { render, type VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Announce, type Notice } from './action.js';
import { type Fields, hrefOf, useAddress } from './address.js';
import { Alerts } from './alerts.js';
import { useAnswer } from './ask.js';
import { Destination } from './destination.js';
import { Mutes } from './mutes.js';
import { Overview, type StatusAnswer } from './overview.js';
import { Sources } from './sources.js';

const MENU = { overview: 'Overview', alerts: 'Alerts', mutes: 'Mutes', sources: 'Sources' };

function Screen({ screen, fields, status }: { screen: string; fields: Fields; status: StatusAnswer }): VNode {
  if (screen === 'destination') return <Destination id={fields.id ?? ''} status={status} />;
  if (screen === 'alerts') return <Alerts fields={fields} />;
  if (screen === 'mutes') return <Mutes />;
  if (screen === 'sources') return <Sources status={status} />;
  return <Overview status={status} />;
}

function App(): VNode {
  const { hash, screen, fields } = useAddress();
  // Here, so that no screen waits for it again.
  const status = useAnswer('status', {});
  const [notice, setNotice] = useState<Notice>();
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    setNotice(undefined);
    if (hash) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [hash]);
  const problems = status.value?.problems.length;
  useEffect(() => {
    document.title = problems ? `(${problems}) alertpost` : 'alertpost';
  }, [problems]);
  return (
    <Announce.Provider value={setNotice}>
      <nav>
        <strong>alertpost</strong>
        {Object.entries(MENU).map(([name, label]) => (
          <a key={name} href={hrefOf(name)} aria-current={name === screen && 'page'}>
            {label}
          </a>
        ))}
      </nav>
      <main ref={main} tabIndex={-1}>
        <Screen key={hash} screen={screen} fields={fields} status={status} />
      </main>
      <div class="outcome" role="status">
        {notice && (
          <p class={`notice ${notice.isBad ? 'bad' : 'good'}`}>
            <span>{notice.text}</span>
            <button type="button" onClick={() => setNotice(undefined)}>
              Dismiss
            </button>
          </p>
        )}
      </div>
    </Announce.Provider>
  );
}

render(<App />, document.body);
