import { expect, it } from 'vitest';
import {
  afterFiring,
  afterResolve,
  afterSharedFiring,
  firesOnItsOwn,
  NO_INCIDENT,
  overdueResolve,
  shownOf,
} from '../../../functions/policy/event/incident.js';
import { toTell } from '../../../functions/policy/event/request.js';
import { T } from './values.js';

const FIRING = {
  title: 'CPU high',
  body: '97%',
  labels: { host: 'web-1' },
  state: 'ALERT',
  severity: 'warning',
  startTime: T,
  endTime: T,
};
const RESOLVE = {
  title: 'CPU fine',
  body: '',
  state: 'OK',
  severity: 'critical',
  startTime: T + 9,
  endTime: T + 9,
};
const open = afterFiring(NO_INCIDENT, '', { message: FIRING }, 7);
const shared = afterSharedFiring(open, 'route:r', 1, 0);

it.each([
  [7, 1, T],
  [0, 1, T],
  [8, 2, T + 5],
])("after its sender's incident 7, a firing of %i belongs to incident %i", (theirs, number, since) => {
  expect(afterFiring(open, '', { message: { ...FIRING, startTime: T + 5 } }, theirs)).toMatchObject({
    number,
    since,
  });
});

it('a firing after the resolve is a new incident, and what was owed stays owed', () => {
  const owed = [{ kind: 'target', id: 'db', incident: 1 }];
  const resolving = afterResolve({ ...open, owed }, '', RESOLVE, false);
  expect(afterFiring(resolving, '', { message: FIRING }, 7)).toMatchObject({
    state: 'firing',
    number: 2,
    owed,
  });
});

it('an incident fires until its last way has resolved', () => {
  const half = afterResolve(shared, '', RESOLVE, false);
  expect([half.state, afterResolve(half, 'route:r', RESOLVE, false).state]).toEqual(['firing', 'resolving']);
});

it('a shared firing of an earlier incident adds no way', () => {
  expect(afterSharedFiring(open, 'route:r', 0, 0)).toBe(open);
});

it("a withheld resolve is overdue only for its own way, and only if that brought the others' last firings too", () => {
  const half = afterResolve(shared, '', RESOLVE, false);
  const after = (...firings) => ({
    incident: half,
    recent: firings.map((ways) => ({ state: 'ALERT', notes: { ways } })),
  });
  const both = ['', 'route:r'];
  expect([overdueResolve(after(both), ''), overdueResolve(after(both, ['']), '')]).toEqual([
    RESOLVE,
    RESOLVE,
  ]);
  expect(overdueResolve(after(both), 'route:r')).toBeUndefined();
  expect(overdueResolve(after(both, ['route:r']), '')).toBeUndefined();
  expect(overdueResolve(after(['route:r'], both), '')).toEqual(RESOLVE);
});

it('a way that never resolved begins no new incident, though its firing came by a fallback', () => {
  const ways = { 'fallback:chat': 0 };
  const recent = [{ state: 'ALERT', incident: 1, notes: { ways: ['fallback:chat'], origin: 'route:r' } }];
  const by = (way) => ({ incident: { ...open, ways, withheld: { way, message: RESOLVE } }, recent });
  expect(overdueResolve(by('route:r'), 'route:r')).toEqual(RESOLVE);
  expect(overdueResolve(by(''), 'route:r')).toBeUndefined();
});

it("a new incident forgets another way's withheld resolve, and a repeat keeps it", () => {
  const half = afterResolve(shared, '', RESOLVE, false);
  const after = (isNew) => afterFiring(half, 'route:q', { message: FIRING }, 0, isNew).withheld;
  expect([after(true), after(false)]).toEqual([undefined, { way: '', message: RESOLVE }]);
});

it.each([
  ['', true],
  ['route:r', true],
  ['fallback:main', false],
])('by the way "%s" it fires on its own: %s', (way, expected) => {
  expect(firesOnItsOwn(afterFiring(NO_INCIDENT, way, { message: FIRING }, 0))).toBe(expected);
});

it('an incident keeps only the start of a long body, and the labels that fit', () => {
  const long = 'x'.repeat(100_000);
  const incident = afterFiring(
    NO_INCIDENT,
    '',
    { message: { ...FIRING, body: long, labels: { long, host: 'web-1' } } },
    0,
  );
  expect(incident.body).toMatch(/^x{100,3000}[^x]*$/);
  expect(incident.labels).toEqual({ host: 'web-1' });
});

it.each([
  [{}, { body: '97%', labels: { host: 'web-1' }, severity: 'warning' }],
  [{ body: '3%' }, { body: '3%', labels: { host: 'web-1' }, severity: 'warning' }],
  [
    { labels: { host: 'b' }, severity: 'info' },
    { body: '97%', labels: { host: 'b' }, severity: 'info' },
  ],
])('a resolve with %j takes from its firing only what it lacks', (own, expected) => {
  const message = { ...RESOLVE, ...own };
  const { job, story } = toTell({ job: { message }, envelope: { shown: shownOf(open, message) } }, 'warning');
  expect([job.message, story]).toEqual([
    { ...RESOLVE, ...expected },
    { change: 'resolve', since: T },
  ]);
});

it.each([
  [undefined, 'new'],
  ['info', 'escalation'],
  ['warning', 'repeat'],
  ['critical', 'repeat'],
])('to a receiver that has heard %s, a warning is: %s', (heard, change) => {
  expect(toTell({ job: { message: FIRING }, envelope: {} }, heard).story.change).toBe(change);
});
