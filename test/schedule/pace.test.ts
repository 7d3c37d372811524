import { expect, test } from 'vitest';
import { parseDestination, rateOf } from '../../functions/receivers/destination.js';
import { costOfStorm, enforce } from '../simulation/storms.js';
import { story } from '../simulation/story.js';

const limited = (count, perSeconds) => ({ rateLimit: { count, perSeconds } });

test.each([
  [{ service: 'slack', url: 'https://hooks.slack.com/services/x' }, [1, 1]],
  [{ service: 'slack', url: 'https://hooks.slack.com/services/x', ...limited(5, 2) }, [5, 2]],
  [{ service: 'slack', url: 'https://mattermost.example.com/hooks/slack.com' }, []],
  [{ service: 'discord', url: 'https://discord.com/api/webhooks/1/x' }, [30, 60]],
  [{ service: 'teams', url: 'https://prod-1.westus.logic.azure.com/workflows/x' }, [25, 300]],
  [{ service: 'pagerduty', routingKey: 'key' }, [120, 60]],
  [{ service: 'incidentio', url: 'https://api.incident.io/v2/alert_events/http/x' }, [120, 60]],
  [{ service: 'generic', url: 'https://hooks.slack.com/services/x' }, []],
])('%j has the rate %j', (fields, expected) => {
  const rate = rateOf(parseDestination({ id: 'ops', ...fields }));
  expect(rate ? [rate.count, rate.perSeconds] : []).toEqual(expected);
});

for (const [count, perSeconds] of [
  [10, 1],
  [120, 60],
  [25, 300],
])
  story(`a limit of ${count} in ${perSeconds} s is kept, and used`, {}, async (stack) => {
    const named = await enforce(stack, count, perSeconds, limited(count, perSeconds));
    await stack.sendMany(200, 'host-');
    const seconds = await stack.secondsUntil(() => named.size === 200);
    expect(stack.posts).toHaveLength(200);
    expect((200 * perSeconds) / count / seconds).toBeGreaterThan(0.8);
  });

story(
  'a backlog shows after five minutes: on its alerts, in health and metrics, and hourly to operators',
  {},
  async (stack) => {
    const { world, admin, sendMany, pass, codes, events } = stack;
    await enforce(stack, 1, 20, limited(1, 20));
    await sendMany(200, 'host-').then(() => pass(290));
    expect([await codes(), events('backlog')]).toEqual([[], []]);
    expect(await admin.health('ops')).toMatchObject({
      status: 'healthy',
      waiting: 185,
      oldestWaitingSince: expect.any(Date),
    });
    await pass(20);
    expect(await codes()).toEqual(Array(5).fill('throttled'));
    expect(events('backlog')).toMatchObject([
      { data: { destination: { id: 'ops' }, waiting_for_seconds: expect.closeTo(302, -1) } },
    ]);
    await pass(4000);
    expect(events('backlog')).toHaveLength(2);
    const most = (name) =>
      Math.max(0, ...world.metrics.filter((metric) => metric.name === name).map(({ value }) => value));
    expect([most('BacklogAge') > 3600, most('Waiting') >= 185, most('Overdue') < 60]).toEqual([
      true,
      true,
      true,
    ]);
    expect([await admin.parked('ops'), await codes().then(() => codes()), await admin.health('ops')]).toEqual(
      [[], [], { status: 'healthy', consecutiveFailures: 0 }],
    );
  },
);

story(
  'a limit that is raised or removed takes effect at once',
  {},
  async ({ put, sendMany, pass, posts }) => {
    await put('ops', limited(1, 3600));
    await sendMany(30, 'host-').then(() => pass(60));
    expect(posts).toHaveLength(1);
    await put('ops', limited(1, 10)).then(() => pass(25));
    expect(posts).toHaveLength(3);
    await put('ops').then(() => pass(5));
    expect(posts).toHaveLength(30);
  },
);

story(
  'a spell of 429s does not slow what follows it for long',
  {},
  async ({ moods, sendMany, pass, accepted }) => {
    moods.set('ops', { status: 429, retryAfter: 5 });
    await sendMany(200, 'host-').then(() => pass(600));
    moods.clear();
    await pass(35);
    expect(accepted()).toHaveLength(200);
  },
);

// `npm run targets` runs the same at 2,000 and 20,000.
test('a storm costs in proportion to its size, and parks nothing for being paced', async () => {
  const [small, large] = [await costOfStorm(60), await costOfStorm(600)];
  // Those that wait over five minutes have one more turn, so the larger costs a little more for each.
  for (const name of ['requests', 'readUnits', 'writeUnits', 'storedBytes'])
    expect(large[name] / small[name]).toBeLessThan(1.5);
  expect(large.parked).toBe(0);
});
