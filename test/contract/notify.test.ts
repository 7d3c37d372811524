import { expect, it } from 'vitest';
import { checkDestination, parseDestination } from '../../functions/receivers/destination.js';

const plain = (fields) => ({ id: 'ops', service: 'none', ...fields });
const route = (rules, fields) => ({ id: 'r', service: 'route', rules, ...fields });
const nested = (depth) => [{ to: 'ops', ...(depth > 1 && { rules: nested(depth - 1) }) }];

it.each([
  ['timeZone', 'Berlin', 'IANA'],
  ['timeZone', 'BST', 'IANA'],
  ['timeZone', '+01:00', 'IANA'],
  ['times', ['22:00-06:00'], 'Across midnight'],
  ['times', ['24:00-24:00'], 'must end after'],
  ['times', ['09:00-24:01'], 'from 00:00 to 24:00'],
  ['times', '09:00-17:00', 'expected a list'],
  ['times', [], 'list of 1 to 31'],
  ['weekdays', ['saturday:sunday'], 'starts on Sunday'],
  ['weekdays', ['mon'], 'full name'],
  ['daysOfMonth', [0], 'from 1 to 31'],
  ['daysOfMonth', [-32], 'from 1 to 31'],
  ['daysOfMonth', ['-3:2'], "month's end"],
  ['daysOfMonth', Array(32).fill(1), 'list of 1 to 31'],
  ['months', [13], 'from 1 to 12'],
  ['months', ['november:february'], "year's end"],
  ['years', [27], 'four digits'],
])('refuses %s %j by name, on a destination and on a nested rule', async (field, value, words) => {
  const muteDuring = [{ [field]: value }];
  const error = new RegExp(`muteDuring.0.${field}.*${words}`);
  await expect(checkDestination(plain({ muteDuring }))).rejects.toThrow(error);
  await expect(checkDestination(route([{ to: 'ops', rules: [{ muteDuring }] }]))).rejects.toThrow(error);
});

it.each([
  [plain({ holdResolveSeconds: -1 }), 'holdResolveSeconds: expected a whole number'],
  [plain({ activeDuring: Array(21).fill({}) }), 'activeDuring: expected at most 20'],
  [route(nested(1), { muteDuring: [] }), 'muteDuring: does not apply to a route; give it to its rules'],
  [route([{ rules: nested(1) }]), "rules.0.to: expected a destination's id"],
  [route(nested(9)), 'at most 8 deep'],
  [route([{ to: 'ops', rules: Array(200).fill({}) }]), 'at most 200 rules'],
])('refuses what passes a limit or is out of place (%#)', async (destination, words) => {
  await expect(checkDestination(destination)).rejects.toThrow(words);
});

it('takes each spelling, and rules up to the limits', async () => {
  const schedule = {
    times: ['9:00 - 24:00'],
    weekdays: ['Sunday'],
    daysOfMonth: [-1, '25:-1'],
    months: ['MAY:7'],
    timeZone: 'europe/berlin',
  };
  for (const one of [
    plain({ activeDuring: [schedule] }),
    route([...nested(8), ...Array(192).fill({ to: 'ops' })]),
  ])
    expect(await checkDestination(one)).toEqual(one);
});

it('reads a stored schedule without judging it', () => {
  const stored = plain({ muteDuring: [{ timeZone: 'Mars/Olympus' }] });
  expect(parseDestination(stored)).toEqual(stored);
});
