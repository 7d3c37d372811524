import { describe, expect, it } from 'vitest';
import { hook, imported } from './imported.js';

const RECEIVERS = [hook('ops'), hook('db'), { name: 'null' }];
const withRoutes = (routes, more = {}, root = {}) =>
  imported({ route: { receiver: 'ops', routes, ...root }, receivers: RECEIVERS, ...more });
const optionsOf = (result, labels) => result.route(labels).rules[0].options;

describe('grouping', () => {
  it('makes one group of all without group_by, and leaves unset times to our defaults', () => {
    expect(optionsOf(withRoutes([]))).toEqual({ groupBy: [] });
  });

  it('is inherited, and a child may change it', () => {
    const result = withRoutes(
      [{ match: { a: '1' }, group_by: ['...'], group_wait: '0', repeat_interval: '1w2d' }],
      {},
      { group_by: ['cluster'], group_wait: '1500ms', group_interval: '1h30m' },
    );
    expect(optionsOf(result)).toEqual({
      groupBy: ['cluster'],
      groupWaitSeconds: 2,
      groupIntervalSeconds: 5400,
    });
    expect(optionsOf(result, { a: '1' })).toEqual({
      groupBy: ['...'],
      groupWaitSeconds: 0,
      groupIntervalSeconds: 5400,
      remindSeconds: 777_600,
    });
  });

  it('lists a time that is past our limit', () => {
    const result = withRoutes([], {}, { repeat_interval: '10y', group_interval: '2d' });
    expect(optionsOf(result)).toMatchObject({ remindSeconds: 0, groupIntervalSeconds: 86_400 });
    expect(result.notes).toEqual([
      expect.stringContaining('repeat_interval'),
      expect.stringContaining('group_interval'),
    ]);
  });
});

it("reads plain scalars as Alertmanager does, with a file's anchors", () => {
  const { targets } = imported(`
route:
  receiver: 007
  routes:
    - &first { match: { version: 1.10, on: no }, receiver: db, continue: yes }
    - { <<: *first, receiver: 007 }
receivers: [{ name: 007 }, { name: db }]`);
  expect(targets({ version: '1.10', on: 'no' })).toEqual(['db', '007']);
  expect(targets({ version: '1.1', on: 'no' })).toEqual(['007']);
});

it('quotes a text that would be refused without quotes', () => {
  const labels = ['\u201ca\u201d', 'b:\u00a0c'];
  expect(optionsOf(withRoutes([], {}, { group_by: labels })).groupBy).toEqual(labels);
});

describe('time intervals', () => {
  const nights = { times: [{ start_time: '22:00', end_time: '24:00' }], location: 'Asia/Tokyo' };
  const intervals = {
    time_intervals: [
      { name: 'nights', time_intervals: [nights] },
      { name: 'local', time_intervals: [{ ...nights, location: 'Local' }] },
      { name: 'misspelt', time_intervals: [{ weekday: ['monday'] }] },
      { name: 'never', time_intervals: [{ weekdays: [] }] },
    ],
    mute_time_intervals: [
      {
        name: 'old',
        time_intervals: [
          { weekdays: ['sunday'], days_of_month: [1, '-3:-1'], months: ['may'], years: [2030] },
        ],
      },
    ],
  };
  const NIGHTS = { times: ['22:00-24:00'], timeZone: 'Asia/Tokyo' };
  const OLD = { weekdays: ['sunday'], daysOfMonth: ['1', '-3:-1'], months: ['may'], years: ['2030'] };

  it.each([
    [{ mute_time_intervals: ['nights', 'old'] }, { muteDuring: [NIGHTS, OLD] }],
    [{ active_time_intervals: ['nights'] }, { activeDuring: [NIGHTS] }],
    [{ mute_time_intervals: ['local', 'misspelt', 'never', 'old'] }, { muteDuring: [OLD] }],
    [{ active_time_intervals: ['local', 'nights'] }, {}],
    [{ active_time_intervals: ['never'] }, { muteDuring: [{}] }],
    [{ mute_time_intervals: Array(21).fill('nights') }, {}],
  ])('%j holds no more than it did', (route, options) => {
    expect(optionsOf(withRoutes([route], intervals))).toEqual({ groupBy: [], ...options });
  });

  it('lists those that are left out', () => {
    expect(withRoutes([], intervals).notes).toEqual([
      expect.stringMatching(/IANA.*holds nothing back/),
      expect.stringMatching(/weekday: .*holds nothing back/),
    ]);
  });
});

describe('inhibit rules', () => {
  const rule = { source_match: { severity: 'critical' }, target_match_re: { team: 'a|b' }, equal: ['node'] };

  it("are carried over, and wait for as long as the root's groups", () => {
    const named = {
      name: 'node down',
      source_matchers: ['a=1'],
      target_matchers: ['severity=~"warning|info"'],
    };
    expect(withRoutes([], { inhibit_rules: [rule, named] }, { group_wait: '10s' }).inhibitions).toEqual({
      'inhibit-1': {
        when: { labels: { severity: 'critical' } },
        hold: { matchers: ['team=~"a|b"'] },
        equal: ['node'],
        waitSeconds: 10,
      },
      'node-down': {
        when: { matchers: ['a="1"'] },
        hold: { labels: { severity: '*' }, matchers: ['severity=~"warning|info"'] },
        waitSeconds: 10,
      },
    });
  });

  it.each([
    [{ ...rule, target_matcher: ['a=1'] }, 'target_matcher: alertpost does not know it'],
    [{ ...rule, target_matchers: [`a=${'b'.repeat(2000)}`] }, 'too long'],
  ])('are left out where they would hold more: %#', (given, cause) => {
    const { inhibitions, notes } = withRoutes([], { inhibit_rules: [given] });
    expect(inhibitions).toBeUndefined();
    expect(notes).toEqual([expect.stringContaining(cause)]);
  });

  it("may have any alert as the cause, as in kube-prometheus-stack's file", () => {
    const { inhibitions, notes } = withRoutes([], { inhibit_rules: [{ target_matchers: ['a=1'] }] });
    expect(inhibitions['inhibit-1'].when).toEqual({ matchers: ['alertname=~".*"'] });
    expect(notes).toEqual([]);
  });

  it('do not take a missing severity for one that is equal to critical', () => {
    const given = { source_matchers: ['a=1'], target_matchers: ['b=1'], equal: ['severity'] };
    const { inhibitions, notes } = withRoutes([], { inhibit_rules: [given] });
    const labels = { severity: '*' };
    expect(inhibitions['inhibit-1']).toMatchObject({ when: { labels }, hold: { labels } });
    expect(notes).toEqual([expect.stringContaining('fewer')]);
  });

  it('end at our limit', () => {
    const { inhibitions, notes } = withRoutes([], { inhibit_rules: Array(101).fill(rule) });
    expect(Object.keys(inhibitions)).toHaveLength(100);
    expect(notes).toEqual([expect.stringContaining('there can be 100')]);
  });
});

describe('a route that cannot be carried over', () => {
  const long = { match_re: { host: Array(300).fill('web').join('|') } };
  const many = (count, more) =>
    Array.from({ length: count }, (_, index) => ({ match: { n: `${index}` }, receiver: 'db', ...more }));

  it('sends its alerts to a destination that shows them, and takes none from the others', () => {
    const { targets, destinations, notes } = withRoutes([{ ...long, receiver: 'db' }, ...many(1)]);
    expect(targets({ host: 'web' })).toEqual(['not-imported', 'ops']);
    expect(targets({ n: '0' })).toContain('db');
    expect(destinations['not-imported']).toMatchObject({ service: 'generic', fallbackId: 'ops' });
    expect(notes).toEqual([expect.stringContaining('too long')]);
  });

  it('drops nothing, if it dropped alerts', () => {
    const { targets, destinations } = withRoutes([{ ...long, receiver: 'null' }]);
    expect(targets({ host: 'web' })).toEqual(['ops']);
    expect(destinations).not.toHaveProperty('not-imported');
  });

  it('does not end at nobody for a misspelt key', () => {
    const { targets, notes } = withRoutes([{ reciever: 'db' }], {}, { receiver: 'null' });
    expect(targets()).toEqual(['not-imported']);
    expect(notes.join()).toContain('reciever: left out');
  });

  it('is any past the 200th rule, also behind one that continues', () => {
    expect(withRoutes(many(199)).notes).toEqual([]);
    const { targets, notes } = withRoutes(
      [{ match: { all: '1' }, continue: true }, ...many(199)],
      {},
      { receiver: 'null' },
    );
    expect(targets({ n: '196' })).toEqual(['db']);
    expect(targets({ n: '198', all: '1' })).toEqual(['null', 'not-imported']);
    expect(notes).toEqual([expect.stringContaining('200 rules at most')]);
  });

  it('is any past the size of a route', () => {
    const time_intervals = [{ name: 'big', time_intervals: Array(20).fill({ years: Array(31).fill(2001) }) }];
    const { targets } = withRoutes(many(60, { mute_time_intervals: ['big'] }), { time_intervals });
    expect([targets({ n: '0' }), targets({ n: '59' })]).toEqual([['db'], ['not-imported', 'ops']]);
  });

  it('is any below the eighth level', () => {
    const nested = (depth) => (depth === 1 ? many(1) : [{ receiver: 'null', routes: nested(depth - 1) }]);
    expect(withRoutes(nested(7)).targets({ n: '0' })).toEqual(['db']);
    const { targets, notes } = withRoutes(nested(8));
    expect(targets({ n: '0' })).toEqual(['not-imported']);
    expect(notes).toEqual([expect.stringContaining('8 deep')]);
  });
});

it.each([
  ['', 'line 1: route: is required'],
  ['s3cret', 'line 1: the file: expected keys with values'],
  ['route:\n  receiver: s3cret', 'line 2: receiver: no receiver has this name'],
  [
    'receivers:\n- name: a\n- name: a\nroute: { receiver: a }',
    'line 3: name: another receiver has this name',
  ],
  [
    'receivers: [name: a]\nroute:\n  receiver: a\n  group_wait: 30',
    'line 4: group_wait: expected a duration',
  ],
  [
    'receivers: [name: a]\nroute:\n  receiver: a\n  routes:\n  - continue: s3cret',
    'line 5: continue: expected true',
  ],
  [
    'receivers: [name: a]\nroute:\n  receiver: a\n  routes:\n  - mute_time_intervals: [x]',
    'line 5: mute_time_intervals: no time',
  ],
  [
    'route: { receiver: a }\nreceivers:\n- name: a\n  slack_configs:\n    api_url: s3cret',
    'line 4: slack_configs: expected a list',
  ],
  ['global:\n  smtp_auth_password: *s3cret', 'line 2: this alias'],
  ['global:\n  smtp_auth_password: "s3cret\\q"', 'line 2: a backslash'],
])('refuses %j by its line, and shows no value', (text, message) => {
  expect(() => imported(text)).toThrow(`old.yml, ${message}`);
  expect(() => imported(text)).not.toThrow(/s3cret/);
});
