import { expect } from 'vitest';
import { story } from '../simulation/story.js';

story(
  'a healthy stack never runs the scheduler, and it stops when nothing is held',
  {},
  async ({ world, moods, send, sendMany, pass }) => {
    await sendMany(100, 'well').then(() => pass(1000));
    expect(world.schedule.invocations).toBe(0);
    moods.set('ops', 503);
    await send('page').then(() => pass(600));
    moods.clear();
    await pass(1000);
    const { invocations } = world.schedule;
    await pass(3600);
    expect(world.schedule.invocations).toBe(invocations);
  },
);

story(
  'however many wake it, a destination has one run a second at most',
  {},
  async ({ world, moods, send, pass }) => {
    world.queues.timers.duplicateRate = 0.5;
    moods.set('ops', 503);
    for (let index = 0; index < 600; index++) await send(String(index)).then(() => pass(0.1));
    const { data } = world.tables.items('health').find(({ sk }) => sk.S === 'chain');
    expect(JSON.parse(data.S).run).toBeGreaterThan(20);
    expect(JSON.parse(data.S).run).toBeLessThanOrEqual(62);
    await pass(60);
    const { invocations } = world.schedule;
    await pass(600);
    expect(world.schedule.invocations - invocations).toBeLessThan(90);
  },
);

story(
  'a turn that is lost is issued again',
  {},
  async ({ world, moods, send, pass, accepted, secondsUntil }) => {
    const { queue } = world.queues;
    moods.set('ops', 503);
    await send('page').then(() => pass(1));
    moods.clear();
    world.deliver.isEnabled = false;
    await secondsUntil(() => queue.messages.length > 0);
    queue.drop(queue.heads[0]);
    world.deliver.isEnabled = true;
    await pass(60);
    expect(accepted()).toEqual(['page']);
  },
);
