import { expect, it } from 'vitest';
import { notificationIdOf } from '../../../functions/contract/messages/ids.js';
import { reminderOf, repeatOf } from '../../../functions/policy/event/repeat.js';
import { address, firing, HOUR, held, T } from './values.js';

const HOURLY = { everyMs: HOUR };
const JOB = {
  eventId: 'e',
  channel: { webhookId: 'ops' },
  message: { state: 'ALERT', severity: 'warning', startTime: T, endTime: T },
};

it.each([
  ["without reminders, a sender's repeat is passed on", undefined, {}],
  ["without reminders, a sender's reminder is seen", 'reminder', { pingedAt: T + 1 }],
  ["a group's edit only edits", 'edit', { pingedAt: T, isEdit: true }],
  ['with reminders, a repeat only edits', 'edit', {}, HOURLY, HOUR - 1],
  ["so does a sender's reminder", 'edit', { pingedAt: T + 1 }, HOURLY],
  ['a repeat is the reminder once that is due', 'reminder', {}, HOURLY, HOUR],
  ['the time counts from the last reminder', 'edit', {}, HOURLY, HOUR, { seenAt: T + 1 }],
  ['a higher severity is never just an edit', undefined, { severity: 'critical' }, HOURLY],
  ['nor is a new incident', undefined, { incident: 2 }, HOURLY],
  ['a resolve is no reminder', undefined, { state: 'OK' }, HOURLY, HOUR],
])('%s', (_, expected, news, reminding = undefined, after = 0, reminder = undefined) => {
  const { record } = held([], [address('a', 1, { severity: 'warning', pingedAt: T })], {
    told: [1, T, 0],
    reminder,
  });
  const entry = firing(2, { severity: 'warning', ...news });
  expect(repeatOf({ record, now: T + after }, entry, { place: { address: 'a' }, reminding })).toBe(expected);
});

it('each reminder has a key of its own, and keeps it when it is made again', () => {
  const keyOf = (dueAt, now) => reminderOf({ job: JOB, envelope: {} }, T + dueAt, T + now).id;
  expect(keyOf(HOUR, HOUR + 500)).toBe(keyOf(HOUR, HOUR));
  expect(new Set([notificationIdOf(JOB), keyOf(HOUR, HOUR), keyOf(2 * HOUR, 2 * HOUR)]).size).toBe(3);
});
