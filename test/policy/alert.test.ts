import { describe, expect, it } from 'vitest';
import { notificationIdOf } from '../../functions/contract/messages/ids.js';
import { advance } from '../../functions/policy/alert/alert.js';

const T0 = Date.UTC(2027, 0, 4);
const at = (seconds) => T0 + seconds * 1000;
const BLURRED = { repeatAfterSeconds: 3600 };

/** An update that arrives at `received`. All times are in seconds. */
function update(state, start, end, received, { to = 'ops', ...traits }) {
  const message = { title: 't', state, severity: 'critical', startTime: at(start), endTime: at(end) };
  const time = traits.repeatAfterSeconds && state === 'ALERT' ? at(start) : at(end);
  const job = { eventId: 'e', channel: { type: 'webhook', webhookId: to }, message };
  return {
    kind: 'update',
    update: { sourceId: 's', job, time, receivedAt: at(received), ...traits },
    isBack: false,
  };
}
const firing = (start, received, to) => update('ALERT', start, received, received, { ...BLURRED, to });
const resolve = (start, end, received = end, to) => update('OK', start, end, received, { ...BLURRED, to });
const waited = (input) => ({ ...input, kind: 'waited' });

/** `said` has a word for each input. Incidents are numbered from 1. */
function run(...inputs) {
  let alert = { state: 'unheard' };
  const steps = inputs.map((input) => {
    const now = input.resolve?.at ?? input.update.receivedAt;
    const step = advance(alert, input, now + (input.kind === 'waited' ? 120_000 : 0));
    alert = step.alert;
    return step.effects;
  });
  const notified = steps.flat().filter(({ kind }) => kind === 'notify');
  const incidents = [...new Set(notified.map(({ incident }) => incident))];
  const wordOf = ({ kind, job, to, incident }) =>
    kind === 'notify' ? `${job.message.state[0]}${incidents.indexOf(incident) + 1}>${to}` : kind;
  return {
    alert,
    steps,
    notified,
    said: steps.map((effects) => effects.map(wordOf).join() || '-').join(' '),
  };
}

describe('blurred times', () => {
  const ended = [firing(0, 0), resolve(0, 600)];
  const late = firing(0, 610);

  it.each([
    ['an earlier start belongs to the incident', [firing(0, 0), firing(-900, 9)], 'A1>ops -'],
    ['so does one two minutes later', [firing(0, 0), firing(120, 130)], 'A1>ops -'],
    ['a later one is a new incident', [firing(0, 0), firing(121, 130)], 'A1>ops A2>ops'],
    ['the two minutes do not slide', [firing(0, 0), firing(100, 100), firing(200, 200)], 'A1>ops - A2>ops'],
    [
      'a reminder is of the same incident',
      [firing(0, 0), firing(0, 3599), firing(0, 3600)],
      'A1>ops - A1>ops',
    ],
    ["a replica's resolve is not told again", [...ended, resolve(15, 615)], 'A1>ops O1>ops -'],
    ['the resolve of an unheard incident is', [...ended, resolve(700, 800)], 'A1>ops O1>ops O2>ops'],
    [
      'a resolve from before the incident ends nothing',
      [firing(900, 900), resolve(0, 600, 910)],
      'A1>ops countStale',
    ],
    [
      'nor does one from before a firing of it',
      [firing(0, 0), firing(90, 90), resolve(0, 60, 99)],
      'A1>ops - countStale',
    ],
    ['a start after the resolve opens at once', [...ended, firing(600, 601)], 'A1>ops O1>ops A2>ops'],
    [
      'the resolve goes to all that were sent a firing',
      [
        firing(0, 0),
        firing(0, 4000, 'b'),
        firing(5000, 5000, 'c'),
        resolve(5000, 5100, 5100, 'd'),
        firing(6000, 6000, 'd'),
        resolve(6000, 6100),
      ],
      'A1>ops A1>b A2>c O2>ops,b,c A3>d O3>d',
    ],
  ])('%s', (_, inputs, said) => expect(run(...inputs).said).toBe(said));

  it.each([
    ['opens a new incident when it has waited', [waited(late)], 'A2>ops'],
    [
      'opens one, however often it came',
      [firing(0, 620), waited(late), waited(firing(0, 620))],
      'wait A2>ops -',
    ],
    ['is cancelled by the same resolve', [resolve(0, 600, 620), waited(late)], 'O1>ops countStale'],
    ['is cancelled by an older one', [resolve(-90, -60, 620), waited(late)], '- countStale'],
    ['is not cancelled by one that arrived before it', [ended[1], waited(late)], 'O1>ops A2>ops'],
    ['has its incident ended by any resolve', [waited(late), resolve(-90, -60, 800)], 'A2>ops O2>ops'],
    ['but not by one that arrived before it', [waited(late), ended[1]], 'A2>ops countStale'],
    [
      'nor once a new start has joined it',
      [waited(late), firing(650, 790), resolve(0, 600, 800)],
      'A2>ops - countStale',
    ],
    ['is queued again after a crash', [waited(late), waited(late)], 'A2>ops A2>ops'],
  ])('a doubtful firing %s', (_, inputs, said) =>
    expect(run(...ended, late, ...inputs).said).toBe(`A1>ops O1>ops wait ${said}`),
  );

  it('has a doubtful firing wait for two minutes from its arrival', () => {
    expect(run(...ended, late).steps[2]).toEqual([{ kind: 'wait', update: late.update, until: at(730) }]);
  });

  it('gives each incident notifications of its own, though the source repeats its times', () => {
    const again = (received) => [waited(firing(0, received)), resolve(0, 600, received + 200)];
    const { notified } = run(...ended, ...again(610), ...again(900));
    expect(new Set(notified.map(({ job }) => notificationIdOf(job))).size).toBe(6);
  });
});

describe('exact times', () => {
  const job = (state, time) => update(state, time, time, 1000, {});
  const alarm = (state, start, end = start) => update(state, start, end, 1000, { needsFiring: true });

  it.each([
    ["a job's later firing is of the same incident", [job('ALERT', 0), job('ALERT', 900)], 'A1>ops A1>ops'],
    [
      'one after its resolve is not',
      [job('ALERT', 0), job('OK', 1), job('ALERT', 2)],
      'A1>ops O1>ops A2>ops',
    ],
    ['an older state is stale', [job('OK', 9), job('ALERT', 0)], 'O1>ops countStale'],
    ['and is not counted twice', [job('OK', 9), { ...job('ALERT', 0), isBack: true }], 'O1>ops -'],
    ['an alarm that begins anew is a new incident', [alarm('ALERT', 0), alarm('ALERT', 9)], 'A1>ops A2>ops'],
    ['one that changes while it is on is not', [alarm('ALERT', 0), alarm('ALERT', 0, 9)], 'A1>ops A1>ops'],
    ["an alarm's OK without a firing goes nowhere", [alarm('OK', 0)], 'O1>'],
  ])('%s', (_, inputs, said) => expect(run(...inputs).said).toBe(said));
});

describe('a resolve by hand', () => {
  const hand = (seconds, to = ['ops']) => ({
    kind: 'byHand',
    resolve: { job: resolve(0, seconds).update.job, to, at: at(seconds), because: 'Ada ended it.' },
  });
  const job = (state, time, received = time) => update(state, time, time, received, {});

  it.each([
    ['goes to all that are owed, and those it names', [firing(0, 0), hand(9, ['b'])], 'A1>ops O1>ops,b'],
    ['needs no stored alert', [hand(9), resolve(0, 20)], 'O1>ops O2>'],
    ['leaves an incident that opened later', [firing(0, 10), hand(9), resolve(0, 20)], 'A1>ops - O1>ops'],
    ['is queued again after a crash', [firing(0, 0), hand(9), hand(9)], 'A1>ops O1>ops O1>ops'],
    ['is not told twice', [firing(0, 0), hand(9), hand(12)], 'A1>ops O1>ops O1>'],
    ["is not told after the source's", [firing(0, 0), resolve(0, 8), hand(9)], 'A1>ops O1>ops O1>'],
    ['unless that went astray', [firing(0, 0), resolve(0, 8), hand(900)], 'A1>ops O1>ops O1>ops'],
    ['makes no firing doubtful', [firing(0, 0), hand(9), firing(0, 10)], 'A1>ops O1>ops A2>ops'],
    ["spares all the source's resolve", [firing(0, 0), hand(9), resolve(0, 20)], 'A1>ops O1>ops O2>'],
    ["and a job's", [job('ALERT', 0), hand(9), job('OK', 5, 10)], 'A1>ops O1>ops O2>'],
    ['lets a later job open it', [job('ALERT', 0), hand(9), job('ALERT', 5, 10)], 'A1>ops O1>ops A2>ops'],
    ['but no older one', [job('ALERT', 5), hand(9), job('ALERT', 0, 10)], 'A1>ops O1>ops countStale'],
    ['nor the very update that it ended', [job('ALERT', 0), hand(9), job('ALERT', 0)], 'A1>ops O1>ops -'],
  ])('%s', (_, inputs, said) => expect(run(...inputs).said).toBe(said));

  it('says why, and gives the same job a notification of its own when it is sent again', () => {
    const { notified } = run(job('ALERT', 0), hand(9), job('ALERT', 0, 10));
    expect(notified.map(({ endedBecause }) => endedBecause)).toEqual([undefined, 'Ada ended it.', undefined]);
    expect(new Set(notified.map((one) => notificationIdOf(one.job))).size).toBe(3);
  });
});

it('queues the last notification again as it was, and writes nothing', () => {
  const { alert, steps } = run(firing(0, 0));
  const step = advance(alert, firing(0, 0), at(45));
  expect(step.effects).toEqual(steps[0]);
  expect(step.alert).toBe(alert);
});

it('leaves a test message out of any incident', () => {
  const { alert, notified } = run(update('INSUFFICIENT_DATA', 0, 0, 0, BLURRED));
  expect([alert.state, notified[0].to, notified[0].incident]).toEqual(['unheard', ['ops'], undefined]);
});
