import { describe, expect, it } from 'vitest';
import { notificationIdOf } from '../../functions/contract/messages/ids.js';
import { advance } from '../../functions/policy/alert/leased-alert.js';

const T0 = Date.UTC(2027, 0, 4);
const at = (seconds) => T0 + seconds * 1000;

/** All times are in seconds. A lease of 240 is stored for 660. */
function update(state, start, end, received, { replica = 'a', lease = 240, to = 'ops' } = {}) {
  const message = {
    title: 't',
    body: 'b',
    state,
    severity: 'critical',
    startTime: at(start),
    endTime: at(end),
  };
  const job = { eventId: 'e', channel: { type: 'webhook', webhookId: to }, message };
  const [time, endsAt] = state === 'OK' ? [at(end), at(end)] : [at(start), at(received + lease)];
  return { kind: 'update', update: { job, time, receivedAt: at(received), endsAt, replica }, isBack: false };
}
const firing = (start, received, rest) => update('ALERT', start, received, received, rest);
const resolve = (end, received = end, rest = {}) => update('OK', 0, end, received, rest);
const check = (seconds, { missed = -1e6, late = -1e6 } = {}) => ({
  kind: 'check',
  times: { at: at(seconds), missedAt: at(missed), lateAt: at(late) },
});
const hand = (seconds, to = ['ops']) => ({
  kind: 'byHand',
  resolve: { job: resolve(seconds).update.job, to, at: at(seconds), because: 'Ada ended it.' },
});
const B = { replica: 'b' };

/** `said` has a word for each input: what was told, `+` for a mere write, or `-`. */
function run(...inputs) {
  let alert = { state: 'unheard' };
  const steps = inputs.map((input, index) => {
    const step = advance(
      alert,
      { ...input, sequence: String(index) },
      input.update?.receivedAt ?? (input.times ?? input.resolve).at,
    );
    alert = step.alert;
    return step.effects;
  });
  const wordOf = (effects) => {
    const [{ kind, job, to } = {}] = effects.filter((effect) => effect.kind !== 'askForSweep');
    return kind === 'notify'
      ? `${job.message.state[0]}>${to}`
      : ({ save: '+', countStale: 'stale' }[kind] ?? '-');
  };
  const notified = steps.flat().filter(({ kind }) => kind === 'notify');
  return { alert, steps, notified, said: steps.map(wordOf).join(' ') };
}

const says = (_, inputs, said) => expect(run(...inputs).said).toBe(said);

describe('after a firing', () => {
  it.each([
    ['a resend is stored only once the lease would not cover it', [firing(0, 420), firing(0, 421)], '- +'],
    ['a shorter lease is stored', [firing(0, 10, { lease: 60 }), check(175)], '+ O>ops'],
    ['but not one that a later resend has overtaken', [firing(0, 500), firing(0, 10)], '+ -'],
    ['an earlier start changes nothing', [firing(-15, 10)], '-'],
    ['a new start within the lease belongs to the incident', [firing(650, 660)], '+'],
    ['and still does after it', [firing(600, 600), firing(600, 2000)], '+ +'],
    ['any other is a new incident', [firing(650, 661, { to: 'b' }), resolve(700)], 'A>b O>ops,b'],
    ['unless it is within two minutes', [firing(120, 661)], '+'],
    ['the lease ends at its time', [check(659), check(660), check(661)], '- O>ops -'],
    ['which makes no firing doubtful', [check(660), firing(0, 700)], 'O>ops A>ops'],
    ['and spares all the resolve', [check(660), resolve(700)], 'O>ops +'],
    ['a resolve is told once', [resolve(60), resolve(60, 120), resolve(70, 130, B)], 'O>ops - +'],
    ['one from before it ends nothing', [resolve(-5, 10), resolve(-5, 70)], '+ -'],
    ['nor does that of another replica', [resolve(60, 60, B)], '+'],
    ['the last replica ends it', [firing(5, 5, B), resolve(60), resolve(55, 65, B)], '+ + O>ops'],
    ['also by its silence', [firing(5, 5, B), resolve(60), check(665)], '+ + O>ops'],
    [
      'each missed request gives a whole lease again',
      [check(700, { missed: 600 }), check(850, { missed: 800 }), check(1039), check(1040)],
      '+ + - O>ops',
    ],
    ['our lateness does so once', [check(700, { late: 600 }), check(850, { late: 800 })], '+ O>ops'],
    ['a failure that was a lease ago does not', [check(700, { missed: 460, late: 450 })], 'O>ops'],
    ['a resolve by hand goes to all', [hand(9, ['b']), hand(10), resolve(20)], 'O>ops,b O> +'],
    ['and the next resend opens it again', [hand(9), firing(0, 60)], 'O>ops A>ops'],
    ['one from before the incident ends nothing', [hand(-1)], '-'],
  ])('%s', (_, inputs, said) => says(_, [firing(0, 0), ...inputs], `A>ops ${said}`));
});

describe('a doubtful firing', () => {
  const doubted = [firing(0, 0), resolve(600), firing(0, 610, B)];

  it.each([
    ['opens an incident after two minutes', [firing(0, 670, B), check(729), check(730)], '- - A>ops'],
    ["is cancelled by its replica's resolve", [resolve(595, 620, B), check(730)], 'stale -'],
    ['is not cancelled by an old one', [resolve(600, 660), check(730)], '- A>ops'],
    ['does not hold up a new start', [firing(620, 620)], 'A>ops'],
    ['is told although its lease is over', [check(5000), check(5001)], 'A>ops O>ops'],
  ])('%s', (_, inputs, said) => says(_, [...doubted, ...inputs], `A>ops O>ops + ${said}`));

  it('is stale if it reached us before the resolve', () => {
    says('', [firing(0, 0), resolve(600), firing(0, 590)], 'A>ops O>ops stale');
  });

  it('gives its incident notifications of its own, though the source repeats its times', () => {
    const { notified } = run(...doubted, check(730), resolve(600, 800, B));
    expect(new Set(notified.map(({ job }) => notificationIdOf(job))).size).toBe(4);
  });
});

it('tells nobody of a resolve for an alert that was never heard, unless it is by hand', () => {
  expect([run(resolve(0), resolve(0, 60)).said, run(hand(0)).said]).toEqual(['+ -', 'O>ops']);
});

it("says why an alert ended, unless its source did so, and keeps a firing's body out of the item", () => {
  const reasons = [resolve(9), hand(9), check(660)].map(
    (end) => run(firing(0, 0), end).notified[1].endedBecause,
  );
  expect(reasons).toEqual([undefined, 'Ada ended it.', expect.stringContaining('fell silent')]);
  expect(run(firing(0, 0)).alert.job.message.body).toBe('');
});

it('asks for a sweep after its write, if it is due sooner than before or the last request may be lost', () => {
  const inputs = [
    firing(0, 0),
    firing(0, 500),
    { ...firing(0, 500), isBack: true },
    check(600),
    firing(0, 610, { lease: 8 }),
  ];
  const { steps } = run(...inputs);
  expect(steps.map((effects) => effects.at(-1).by)).toEqual([
    at(690),
    undefined,
    at(1190),
    at(1190),
    at(633),
  ]);
});

it('keeps the 100 leases that last longest', () => {
  const { alert } = run(
    ...Array.from({ length: 150 }, (_, second) => firing(0, second, { replica: `r${second}` })),
  );
  expect([Object.keys(alert.leases).length, 'r49' in alert.leases, 'r50' in alert.leases]).toEqual([
    100,
    false,
    true,
  ]);
});
