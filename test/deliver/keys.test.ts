import { expect } from 'vitest';
import { story } from '../simulation/story.js';
import { numbered, sceneOf } from '../support/scene.js';

/** The webhooks drop a request whose `Idempotency-Key` they have seen. A notification is parked after two minutes. */
const scene = (name, tell) =>
  story(name, { retryForSeconds: 120 }, (plain) => {
    const stack = sceneOf(plain);
    const { admin, edit, pass, receivers } = stack;
    return tell({
      ...stack,
      moveTo: (host) => edit('ops', { url: `https://${host}.test/` }).then(() => pass(25)),
      replayAll: () => admin.replay('ops', { all: true }).then(() => pass(30)),
      /** The host `ops` gives this reply to one title, and everything else gets a 503. */
      takeOnly(wanted, reply = 200) {
        receivers.answer = ({ to, title }) => (to === 'ops' && title === wanted ? reply : 503);
      },
      takeAll() {
        receivers.answer = () => 200;
      },
    });
  });

for (const last of ['ops', 'other']) {
  scene(
    `a webhook that gets a resolve before its firing is closed, if it ends up at ${last}`,
    async (stack) => {
      const { tell, moveTo, takeOnly, takeAll, pass, actedOn } = stack;
      takeOnly('R');
      await tell('F').then(() => tell('R'));
      await moveTo('other');
      takeOnly('F');
      await moveTo('ops').then(() => moveTo(last));
      takeAll();
      await pass(900);
      expect(actedOn()).toEqual(['R', 'F', 'R']);
    },
  );

  scene(`so is one that gets a parked firing after its resolve, if it ends up at ${last}`, async (stack) => {
    const { tell, moveTo, takeOnly, takeAll, replayAll, pass, actedOn } = stack;
    takeOnly('nothing');
    await tell('F', {}, 400).then(() => tell('R', {}, 400));
    takeOnly('R');
    await moveTo('other');
    takeOnly('F');
    await moveTo('ops').then(replayAll);
    await moveTo(last);
    takeAll();
    await pass(900);
    expect(actedOn()).toEqual(['R', 'F', 'R']);
  });
}

for (const [titles, expected] of [
  [['F', 'R'], 'R F R'],
  [['F1', 'R1', 'F2'], 'F2 F1 R1 F2'],
])
  scene(
    `after the answer to ${titles.at(-1)} was lost, \`replay --all\` still ends with it`,
    async (stack) => {
      const { tell, takeOnly, takeAll, replayAll, actedOn } = stack;
      takeOnly(titles.at(-1), 'silent');
      for (const title of titles) await tell(title, {}, 200);
      await replayAll().then(takeAll).then(replayAll);
      expect(actedOn().join(' ')).toBe(expected);
    },
  );

/** Parks that many incidents, and then one more, whose resolve is taken without an answer. */
async function parkIncidents({ tell, moods, takeOnly }, count) {
  moods.set('ops', 400);
  for (const number of numbered('', count))
    await tell(`F${number}`, {}, 1).then(() => tell(`R${number}`, {}, 1));
  await tell('F', {}, 1).then(() => moods.clear());
  takeOnly('R', 'silent');
  await tell('R', {}, 200);
}

scene('so it does with more parked notifications than an event remembers', async (stack) => {
  const { takeAll, receivers, replayAll, pass, actedOn } = stack;
  await parkIncidents(stack, 20);
  receivers.answer = ({ title }) => (title === 'R' ? 503 : 200);
  await replayAll().then(takeAll);
  await pass(120);
  expect(actedOn().slice(-3)).toEqual(['R19', 'F', 'R']);
});

scene('and if it is given again while the first is under way', async (stack) => {
  const { admin, takeAll, receivers, pass, actedOn } = stack;
  await parkIncidents(stack, 17);
  receivers.answer = ({ title }) => (title === 'R' ? 503 : { status: 200, tookMs: 1500 });
  for (const seconds of [10, 60]) await admin.replay('ops', { all: true }).then(() => pass(seconds));
  takeAll();
  await pass(120);
  expect(actedOn().slice(-3)).toEqual(['R16', 'F', 'R']);
  const [{ notifications }] = await admin.history('a1');
  const titles = [...numbered('', 17).flatMap((number) => [`F${number}`, `R${number}`]), 'F', 'R'].slice(-32);
  expect(notifications.map(({ outcome }) => outcome === 'delivered')).toEqual(
    titles.map((title) => actedOn().includes(title)),
  );
});

scene('a resolve that was tried at an address keeps its key there after an edit', async (stack) => {
  const { moveTo, moods, posts, tell, pass } = stack;
  await tell('F');
  moods.set('ops', 503);
  await tell('R').then(() => moveTo('other'));
  moods.clear();
  await pass(600);
  const resolves = posts.filter(({ to, title }) => to === 'ops' && title === 'R');
  expect([resolves.at(-1).status, new Set(resolves.map((post) => post.key)).size]).toEqual([200, 1]);
});

scene('a corrected URL gets both notifications under their own ids', async (stack) => {
  const { admin, moveTo, moods, tell, taken } = stack;
  moods.set('ops', 503);
  await tell('F').then(() => tell('R'));
  await moveTo('other');
  const { notifications } = (await admin.history('a1')).find(({ closes }) => !closes);
  expect(taken('other').map(({ key }) => key)).toEqual(notifications.map((one) => one.notificationId));
});
