import { limiter } from '../support/rate.js';
import { inStack } from './stack.js';

const SLACK = { service: 'slack', url: 'https://ops.slack.com/hook' };
const limited = (count, perSeconds = 1) => ({ rateLimit: { count, perSeconds } });

/** Gives `ops` a receiver that enforces a rate. It returns a function that gives the hosts that were named so far. */
export async function enforce({ receivers, put }, count, perSeconds, fields) {
  await put('ops', fields);
  const retryAfter = limiter(count, perSeconds);
  const named = new Set();
  receivers.answer = ({ payload }) => {
    const wait = retryAfter();
    if (wait > 0) return { status: 429, retryAfter: wait };
    for (const name of JSON.stringify(payload).match(/host-\d+|urgent/g) ?? []) named.add(name);
    return 200;
  };
  return named;
}

const storm = ({ sendMany }, count = 500) => sendMany(count, 'host-', { severity: 'warning' });

const urgentPage = (fields) => async (stack) => {
  const named = await enforce(stack, 1, 1, fields);
  await storm(stack).then(() => stack.pass(5));
  await stack.send('urgent', { alertId: 'a2' });
  return stack.secondsUntil(() => named.has('urgent'));
};

const drain = (count, perSeconds, fields, measure) => async (stack) => {
  const named = await enforce(stack, count, perSeconds, fields);
  await storm(stack);
  const seconds = await stack.secondsUntil(() => named.size === 500);
  return {
    seconds,
    requests: stack.posts.length / 500,
    unused: 100 - (100 * 500 * perSeconds) / count / seconds,
  }[measure];
};

const repeating = (fields) => async (stack) => {
  const named = await enforce(stack, 2, 1, fields);
  void (async () => {
    for (;;) await stack.sendMany(60, 'host-').then(() => stack.pass(8));
  })();
  return stack.secondsUntil(() => named.size === 60, 300);
};

/** Name, target, and the case. Each is a storm of 500 warnings at one request a second, unless it says otherwise. */
export const STORMS = [
  ['seconds for a critical page, 5 s into the storm, with `rateLimit`', 5, urgentPage(limited(1))],
  ['the same, without `rateLimit`', 5, urgentPage({})],
  ['the same, to Slack', 5, urgentPage(SLACK)],
  ['seconds until Slack has named every alert', 60, drain(1, 1, SLACK, 'seconds')],
  ['the same, on a host whose rate is not known', 60, drain(1, 1, { service: 'slack' }, 'seconds')],
  ['requests a page, with `rateLimit`', 1.1, drain(1, 1, limited(1), 'requests')],
  ['percent of the rate that goes unused, with `rateLimit`', 20, drain(1, 1, limited(1), 'unused')],
  ['requests a page, without `rateLimit`', 2.2, drain(1, 1, {}, 'requests')],
  ['percent of the rate that goes unused, without `rateLimit`', 30, drain(1, 1, {}, 'unused')],
  [
    'seconds until 60 alerts that repeat every 8 s are announced, at two a second, with `rateLimit`',
    45,
    repeating(limited(2)),
  ],
  ['the same, without `rateLimit`', 45, repeating({})],
];

/** What each notification of a storm costs at one request a second, and how many are parked. */
export function costOfStorm(count) {
  return inStack(1, {}, async (stack) => {
    const { tables, metrics } = stack.world;
    const named = await enforce(stack, 1, 1, limited(1));
    await storm(stack, count).then(() => stack.pass(30));
    const storedBytes = JSON.stringify(tables.items('state')).length;
    for (let minutes = 0; named.size < count && minutes < count; minutes++) await stack.pass(60);
    const each = Object.entries({ ...tables.used, storedBytes }).map(([name, total]) => [
      name,
      total / count,
    ]);
    return {
      ...Object.fromEntries(each),
      delivered: named.size,
      parked: metrics.filter(({ name }) => name === 'Parked').length,
    };
  });
}
