import { expect, it } from 'vitest';
import { advance, digestOf } from '../../../functions/policy/alert/listing.js';
import { DAY } from '../event/values.js';

/** `what` is a severity or `OK`, and `at` is also its place in the queue. */
function update(at, what, { to = 'ops', number = 1, incident, ...text } = {}) {
  const [state, severity] = what === 'OK' ? ['OK', 'critical'] : ['ALERT', what];
  const message = { title: 'Disk at 91%', body: '', state, severity, startTime: at, ...text };
  const job = { eventId: 'e', channel: { webhookId: to }, message };
  return { job, sequence: String(at), sentAt: at, dispatchedAt: at, number, incident };
}
const PAGER = { to: 'pager' };
const after = (...updates) => updates.reduce(({ listing }, one) => advance(listing, one), {});

it.each([
  ['a repeat goes on with the incident', 'warning since 1', [update(5, 'warning')]],
  ['so does a change of severity', 'critical since 1', [update(5, 'critical')]],
  ['a resolve ends it', 'resolved since 1', [update(5, 'OK')]],
  ['a late firing does not open it again', 'resolved since 1', [update(5, 'OK'), update(3, 'warning')]],
  [
    'a firing after the resolve is a new incident',
    'info since 6',
    [update(5, 'OK'), update(6, 'info', { number: 2 })],
  ],
  ['it has the worst severity of its destinations', 'warning since 1', [update(2, 'info', PAGER)]],
  ['it fires while it does at any destination', 'info since 1', [update(2, 'info', PAGER), update(5, 'OK')]],
  [
    'it ends with the last',
    'resolved since 1',
    [update(2, 'info', PAGER), update(5, 'OK'), update(6, 'OK', PAGER)],
  ],
])('%s', (_, expected, updates) => {
  const { state, severity, since } = after(update(1, 'warning'), ...updates).listing;
  expect(`${state === 'firing' ? severity : state} since ${since}`).toBe(expected);
});

it('a new incident ends one whose resolve never came', () => {
  expect(after(update(1, 'info', { incident: 1 }), update(5, 'info', { incident: 2 }))).toMatchObject({
    listing: { state: 'firing', since: 5 },
    replaced: { state: 'resolved', since: 1, resolvedAt: 5 },
  });
});

it('the timeline has each change, and no repeat', () => {
  const { listing } = after(...['info', 'info', 'critical', 'OK'].map((what, at) => update(at, what)));
  expect(listing.changes).toEqual([
    [0, 'info'],
    [2, 'critical'],
    [3, 'OK'],
  ]);
});

it('a listed alert keeps 1,000 characters of its title and 4 KB of its body', () => {
  const { listing } = after(update(1, 'info', { title: 'x'.repeat(5000), body: 'x'.repeat(5000) }));
  expect(listing.title).toHaveLength(1000);
  expect(listing.body.length / 1000).toBeCloseTo(4, 0);
});

it.each([
  ['only new figures in its title', false, update(5, 'info', { title: 'Disk at 92.5%' })],
  ['another severity', true, update(5, 'critical')],
  ['other labels', true, update(5, 'info', { labels: { env: 'prod' } })],
  ['30 days behind it', true, update(30 * DAY, 'info')],
])('a repeat with %s is listed anew: %s', (_, expected, repeat) => {
  expect(digestOf(repeat, 0) !== digestOf(update(0, 'info'), 0)).toBe(expected);
});
