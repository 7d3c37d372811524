import { expect, it } from 'vitest';
import {
  activeMutes,
  listed,
  stateOf,
  withExpired,
  withSilence,
} from '../../../functions/policy/hold/silence.js';
import { DAY, HOUR } from '../event/values.js';

/** Its times are in hours from now. */
const silence = (id, from, until, value = 'web-.*') => ({
  id,
  from: NOW + from * HOUR,
  until: NOW + until * HOUR,
  matchers: [{ name: 'instance', operator: '=~', value }],
});
const NOW = 10 * DAY;
const states = ({ silences }) => Object.fromEntries(silences.map((one) => [one.id, stateOf(one, NOW)]));

it('a silence is a mute for its source alone, from its start until just before its end', () => {
  expect(
    activeMutes('prod', [silence('over', -1, 0), silence('on', 0, 1), silence('planned', 1, 2)], NOW),
  ).toMatchObject([
    { id: 'on', match: { sourceId: 'prod', matchers: ['instance=~"web-.*"'] }, until: NOW + HOUR },
  ]);
});

it('as in Alertmanager, the active come first, then the pending, then those that expired within five days', () => {
  const all = [
    silence('gone', -200, -120),
    silence('expired', -200, -119),
    silence('pending', 1, 2),
    silence('active', 0, 9),
  ];
  expect(listed(all, NOW).map(({ id }) => id)).toEqual(['active', 'pending', 'expired']);
});

it.each([
  ['a new end edits a silence', { old: 'active' }, silence('new', -1, 5)],
  ['new matchers replace it', { old: 'expired', new: 'active' }, silence('new', -1, 1, 'db-.*')],
  ['a new start replaces it', { old: 'expired', new: 'pending' }, silence('new', 1, 5)],
])('%s', (_, expected, given) => {
  const item = withSilence({ silences: [silence('old', -1, 1)] }, given, 'old', NOW);
  expect(states(item)).toEqual(expected);
  expect(listed(item.silences, NOW)[0].until).toBe(given.until);
});

it.each([
  ['an active', -1],
  ['a pending', 1],
])('%s silence can be ended at once', (_, from) => {
  expect(states(withExpired({ silences: [silence('s', from, 2)] }, 's', NOW))).toEqual({ s: 'expired' });
});

it('an unknown silence is not found', () => {
  expect(() => withExpired({ silences: [] }, 's', NOW)).toThrow(
    expect.objectContaining({ code: 'not_found' }),
  );
});

it('a source has 100 silences at most, apart from those that have expired or are replaced', () => {
  const full = { silences: Array.from({ length: 100 }, (_, n) => silence(`s${n}`, -1, 1)) };
  const add = (item, oldId) => states(withSilence(item, silence('new', 0, 1, 'db'), oldId, NOW)).new;
  expect(() => add(full)).toThrow('100 silences');
  expect([add(withExpired(full, 's0', NOW)), add(full, 's0')]).toEqual(['active', 'active']);
});
