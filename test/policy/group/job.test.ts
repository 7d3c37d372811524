import { expect, it } from 'vitest';
import { jobOf, routedAs } from '../../../functions/policy/group/job.js';
import { CHAT, member } from './values.js';

const listed = (id, round = 1, body = '') => ({ member: member(id, { body }), round });
const ended = (id, round = 1) => ({ ...listed(id, round, 'why'), end: { title: id, body: '', endTime: 9 } });

/** A message of the group's second round. */
function made(kind, firing, resolved = []) {
  const counts = { firing: firing.length, resolved: resolved.length };
  const incident = { ...counts, since: 0, shared: { labels: {} }, firsts: [{ eventId: 'first' }] };
  const members = { firing: { listed: firing }, resolved: { listed: resolved } };
  const group = { teamId: 'db', groupLabels: {}, sentAt: 10 };
  return jobOf({ destinationId: 'ops', groupKey: 'k' }, group, { kind, round: 1, incident }, members, CHAT);
}

it.each([
  [
    'a ping names those that fire, and one that came and went',
    'ping',
    [listed('a')],
    [ended('b')],
    'ALERT: a ALERT, b OK',
  ],
  [
    'a late ping names only those that nobody has heard of, as firing',
    'late',
    [],
    [ended('a', 0), ended('b')],
    'ALERT: b ALERT',
  ],
  ['the resolve names its members', 'resolve', [], [ended('a'), ended('b')], 'OK: a OK, b OK'],
  ['the resolve goes although its members have expired', 'resolve', [], [], 'OK: first OK'],
])('%s', (_, kind, firing, resolved, expected) => {
  const { message, alertGroup } = made(kind, firing, resolved).job;
  const names = alertGroup.members.map((one) => `${one.eventId} ${one.message.state}`);
  expect(`${message.state}: ${names.join(', ')}`).toBe(expected);
});

it("a resolve that lacks a body shows its firing's", () => {
  expect(made('resolve', [], [ended('a')]).job.message.body).toBe('why');
});

it('an edit is marked as one, and a ping is not', () => {
  expect(['edit', 'ping'].map((kind) => made(kind, [listed('a')]).envelope.isEdit)).toEqual([true, false]);
});

it('a large group names the first that fit a job, and counts them all', () => {
  const { job } = made(
    'ping',
    Array.from({ length: 300 }, (_, n) => listed(`m${n}`, 1, 'x'.repeat(1000))),
  );
  expect(JSON.stringify(job).length).toBeLessThan(256_000);
  expect([job.alertGroup.firing, job.alertGroup.members[0].eventId]).toEqual([300, 'm0']);
});

it('a route sees each member, with the team of the group', () => {
  expect(routedAs(made('ping', [listed('a'), listed('b')]).job)).toMatchObject([
    { eventId: 'a', teamId: 'db' },
    { eventId: 'b', teamId: 'db' },
  ]);
});
