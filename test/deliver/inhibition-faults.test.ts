import { describe, expect, vi } from 'vitest';
import { numbered } from '../support/scene.js';
import { scene } from './inhibitions.js';

vi.setConfig({ testTimeout: 300_000 });

describe("a cause's end", () => {
  scene('lets its symptom go without recover, wherever a function dies', async (stack) => {
    const { world, inhibit, cause, symptom, pass, until, heard } = stack;
    await inhibit();
    let hasDied = true;
    for (let step = 1; hasDied; step++) {
      const node = `n${step}`;
      await Promise.all([cause('down', { node }), symptom(node, { node, event: `s${step}` })]).then(() =>
        pass(120),
      );
      expect(heard()).not.toContain(node);
      let calls = 0;
      world.kills = () => ++calls === step;
      await cause('R', { node });
      const seconds = await until(node);
      hasDied = calls >= step;
      world.kills = () => false;
      expect(seconds, `at step ${step}`).toBeGreaterThan(29);
      expect(seconds, `at step ${step}`).toBeLessThan(30 + 75);
      await pass(120);
    }
  });

  scene('lets its symptom go, however closely it follows that', async (stack) => {
    const { inhibit, cause, symptom, pass, until } = stack;
    await inhibit({ waitSeconds: 0 });
    for (let ms = 0; ms < 2500; ms += 20) {
      const node = `n${ms}`;
      await cause('down', { node }).then(() => pass(10));
      await symptom(node, { node, event: `s${ms}` }).then(() => pass(ms / 1000));
      await cause('R', { node });
      expect(await until(node), `after ${ms} ms`).toBeLessThan(5);
    }
  });

  scene('that cannot be written holds up no resolve, and counts once it can', async (stack) => {
    const { world, inhibit, cause, symptom, pass, until } = stack;
    await inhibit().then(() => Promise.all([cause('down'), symptom('slow')]));
    await pass(120);
    world.refuses = (name, input) =>
      /Put|Write|Delete/.test(name) && JSON.stringify(input).includes('causes#');
    await cause('R up');
    expect(await until('R up')).toBeLessThan(2);
    await pass(40);
    world.refuses = () => false;
    expect(await until('slow')).toBeLessThan(60);
  });

  scene(
    'whose wake-up is lost is found by recover',
    async ({ world, inhibit, cause, symptom, pass, until }) => {
      await inhibit().then(() => Promise.all([cause('down'), symptom('slow')]));
      await pass(120);
      // The resolve's worker asks who waits, and is told that nobody does.
      const answer = world.tables.answer.bind(world.tables);
      world.tables.answer = (name, input, ...rest) =>
        name === 'QueryCommand' && JSON.stringify(input).includes('waiter#')
          ? { Items: [] }
          : answer(name, input, ...rest);
      await cause('R');
      expect(await until('slow')).toBeLessThan(305);
    },
    { recoverEverySeconds: 300 },
  );
});

scene('a symptom pages after its wait while the index cannot be read', async (stack) => {
  const { world, inhibit, cause, symptom, pass, until } = stack;
  await inhibit().then(() => cause('down'));
  await pass(60);
  world.refuses = (name, input) => /Query|Get/.test(name) && JSON.stringify(input).includes('causes#');
  await symptom('slow');
  expect(await until('slow')).toBeLessThan(35);
});

scene('an entry that its listing does not bear out holds nothing', async (stack) => {
  const { world, inhibit, cause, symptom, pass, until } = stack;
  await inhibit().then(() => cause('down'));
  await pass(60);
  const answer = world.tables.answer.bind(world.tables);
  const isRemoval = (input) => /cause#0#\w/.test(JSON.stringify(input));
  world.tables.answer = (name, input, ...rest) =>
    /Delete|BatchWrite/.test(name) && isRemoval(input) ? {} : answer(name, input, ...rest);
  await cause('R').then(() => pass(60));
  await symptom('slow');
  expect(await until('slow')).toBeLessThan(35);
});

scene(
  'with faults everywhere, each symptom that outlasts its cause pages, and none that is held for long',
  async ({ world, inhibit, cause, symptom, pass, heard }) => {
    await inhibit();
    world.faultRate = 0.02;
    const nodes = numbered('n', 40);
    await Promise.all(nodes.map((node) => cause('down', { node }))).then(() => pass(900));
    // A failed read of the index pages, so the symptoms come at a quiet time.
    world.faultRate = 0;
    await Promise.all(nodes.map((node) => symptom(node, { node, event: `s${node}` }))).then(() => pass(60));
    expect(heard().filter((title) => nodes.includes(title))).toEqual([]);
    world.faultRate = 0.02;
    for (const node of nodes) await cause('R', { node }).then(() => pass(7));
    await pass(900);
    expect(heard()).toEqual(expect.arrayContaining(nodes));
  },
);

describe('at full size', { tags: 'slow' }, () => {
  for (const [count, causes] of [
    [5000, 1],
    [500, 500],
  ])
    scene(
      `${count} symptoms of ${causes} causes delay no other page, and all go afterwards`,
      async (stack) => {
        const { inhibit, cause, symptom, say, pass, until, posts, secondsUntil } = stack;
        await inhibit();
        const nodes = numbered('n', causes);
        await Promise.all(nodes.map((node) => cause('down', { node })));
        await Promise.all(
          numbered('s', count).map((event, index) => symptom('slow', { event, node: nodes[index % causes] })),
        );
        await pass(300);
        expect(posts).toHaveLength(causes);
        await symptom('other', { event: 'other', node: 'well' });
        const other = await until('other');
        await say('urgent');
        expect(await until('urgent')).toBeLessThan(2);
        await Promise.all(nodes.map((node) => cause('R', { node })));
        const seconds = await secondsUntil(() => posts.length === count + 2 + 2 * causes, 900);
        expect(other).toBeLessThan(35);
        expect(seconds).toBeLessThan(35 + count / 200);
      },
    );
});
