import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJob } from '../../../functions/contract/api/job.js';
import { matches } from '../../../functions/policy/route/match.js';
import { fits } from '../../../functions/util/pattern.js';
import { job } from '../../support/jobs.js';

it('a pattern fits what the regular expression for it does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  fc.assert(
    fc.property(text('a', 'b', '.', '*'), text('a', 'b', '.', '\n'), (pattern, value) => {
      const expression = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`, 's');
      expect(fits(pattern, value)).toBe(expression.test(value));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

it('a pattern that would make a regular expression run for ever is answered', () => {
  expect(fits(`${'*a'.repeat(127)}*b`, 'a'.repeat(300_000))).toBe(false);
});

it.each([
  [{}, true],
  [{ alertId: 'a*', severity: ['info', 'critical'] }, true],
  [{ alertId: 'a*', severity: 'info' }, false],
  [{ labels: { host: ['db-*', 'web-*'] } }, true],
  [{ labels: { host: 'Web-1' } }, false],
  [{ labels: { constructor: '*' } }, false],
  [{ group: '*' }, false],
  [{ sourceId: '*' }, false],
  [{ matchers: ['host=~"web-.*", env!=dev'] }, true],
  [{ matchers: ['host=~"web-.*"', 'env=dev'] }, false],
  [{ matchers: ['host=~web'] }, false],
  [{ matchers: ['constructor=""'] }, true],
  [{ matchers: ['alertname=a1', 'severity=critical'] }, true],
])('%j matches: %s', (match, expected) => {
  expect(matches(match, parseJob(job('e1', 'ALERT', { message: { labels: { host: 'web-1' } } })))).toBe(
    expected,
  );
});

const labelled = (labels, eventId = 'e1') => parseJob(job(eventId, 'ALERT', { message: { labels } }));

it("a job's own labels count before its id and severity", () => {
  const own = labelled({ alertname: 'Disk', severity: 'page' });
  expect(matches({ matchers: ['alertname=Disk, severity=page'] }, own)).toBe(true);
  expect(matches({ matchers: ['severity=critical'] }, own)).toBe(false);
});

it("a job's source is the one in its event's id", () => {
  const fitting = (sourceId) => matches({ sourceId }, labelled({}, 'source/prom-eu/other/x'));
  expect(['prom-eu', 'prom-*', 'prom', 'other'].map(fitting)).toEqual([true, true, false, false]);
});

it('an expression that would backtrack for ever is answered, and one that would take long fits neither way', () => {
  const long = labelled({ text: 'a'.repeat(200_000) });
  const fitting = (matcher) => matches({ matchers: [matcher] }, long);
  expect(['text=~"(a+)+b"', 'text!~"(a+)+b"'].map(fitting)).toEqual([false, true]);
  expect(['text=~".*a.{990}"', 'text!~".*a.{990}"'].map(fitting)).toEqual([false, false]);
});
