import { describe, expect } from 'vitest';
import { story } from '../simulation/story.js';
import { job } from '../support/jobs.js';
import { DAY, headlines, numbered, sceneOf } from '../support/scene.js';

/** The routes `r` and `r2` lead to `ops`. `tellAll` dispatches one job by several ways, at the same instant. */
const scene = (name, tell) =>
  story(name, {}, async (plain) => {
    const stack = sceneOf(plain);
    for (const id of ['r', 'r2']) await stack.route(id, 'ops');
    await tell({
      ...stack,
      tellAll: (title, ways, seconds = 5) =>
        Promise.all(ways.map((to) => stack.say(title, { to }))).then(() => stack.pass(seconds)),
      resolves: () => stack.heard().filter((title) => title.startsWith('R')),
    });
  });

const flaps = (count) => Array.from({ length: count }, (_, index) => `${index % 2 ? 'R' : 'F'}${index}`);
const PAIRS = [
  ['ops', 'r'],
  ['r', 'ops'],
  ['r', 'r2'],
];

describe('identical jobs are heard once and in order', () => {
  for (const ways of PAIRS) {
    for (const seconds of [0.01, 5])
      scene(
        `by ${ways.join(' and ')}, with ${seconds} s between changes`,
        async ({ tellAll, pass, heard }) => {
          for (const title of flaps(4)) await tellAll(title, ways, seconds);
          await pass(60);
          expect(heard()).toEqual(flaps(4));
        },
      );

    scene(`by ${ways[0]}, and by ${ways[1]} when all have been heard`, async ({ tell, heard }) => {
      const start = Date.now();
      for (const to of ways)
        for (const [index, title] of flaps(3).entries())
          await tell(title, { to, startTime: start + index, endTime: start + index });
      expect(heard()).toEqual(flaps(3));
    });
  }

  scene('after an outage', async ({ moods, tellAll, pass, heard }) => {
    moods.set('ops', 503);
    await tellAll('F', ['ops', 'r', 'r2']).then(() => tellAll('R', ['r2', 'r', 'ops']));
    moods.clear();
    await pass(120);
    expect(heard()).toEqual(['F', 'R']);
  });

  scene('through a long run of flapping by three ways', async ({ tellAll, pass, heard }) => {
    for (const [index, title] of flaps(201).entries())
      await tellAll(title, index % 3 ? ['ops', 'r', 'r2'] : ['r2', 'r', 'ops'], 1);
    await pass(120);
    expect(heard()).toEqual(flaps(201));
  });

  scene("through a long run of flapping, of which a fallback's copies come late", async (stack) => {
    const { edit, route, moods, tell, pass, heard } = stack;
    await edit('chat', { fallbackId: 'ops' }).then(() => route('r', ['ops', 'chat']));
    moods.set('chat', 503);
    for (const title of flaps(101)) await tell(title, { to: 'r' }, 1);
    await pass(600);
    expect(heard()).toEqual(flaps(101));
    await tell('R', { to: 'r' }, 120);
    expect(heard()).toEqual([...flaps(101), 'R']);
  });
});

describe('independent jobs keep an event open while any way fires', () => {
  for (const [first, second] of PAIRS)
    for (const [early, late] of [
      [first, second],
      [second, first],
    ])
      scene(
        `${first} fires and then ${second}; ${early} resolves first`,
        async ({ tell, heard, resolves }) => {
          await tell('F1', { to: first }).then(() => tell('F2', { to: second }));
          await tell('R1', { to: early }, 600);
          expect(resolves()).toEqual([]);
          await tell('R2', { to: late });
          expect([resolves(), heard().at(-1)]).toEqual([['R2'], 'R2']);
        },
      );

  scene('in one Slack message, which pings once', async ({ vendor, tell }) => {
    const { messages } = await vendor('ops', 'slackBot', { mention: ['<!here>'] });
    await tell('F1').then(() => tell('F2', { to: 'r' }));
    await tell('R1');
    expect(headlines(messages)).toEqual(['[FIRING] F2']);
    await tell('R2', { to: 'r' });
    expect(headlines(messages)).toEqual(['[RESOLVED] R2', 'reply [RESOLVED] R2']);
  });

  scene('however often another way flaps', async ({ tell, resolves }) => {
    await tell('F');
    for (const title of flaps(60)) await tell(title, { to: 'r' }, 2);
    expect(resolves()).toEqual([]);
    await tell('R');
    expect(resolves()).toEqual(['R']);
  });
});

describe('a fallback with traffic of its own', () => {
  const chatIsDown = async ({ edit, moods }) => {
    await edit('chat', { fallbackId: 'ops' });
    moods.set('chat', 503);
  };

  for (const [early, late] of [
    ['chat', 'ops'],
    ['ops', 'chat'],
  ])
    scene(`stays open when only the job for ${early} resolves`, async (stack) => {
      const { tell, heard, resolves } = stack;
      await chatIsDown(stack);
      await tell('F1').then(() => tell('F2', { to: 'chat' }, 70));
      await tell('R1', { to: early }, 120);
      expect(resolves()).toEqual([]);
      await tell('R2', { to: late });
      expect([resolves(), heard().at(-1)]).toEqual([['R2'], 'R2']);
    });

  scene('does not hear again what it has had directly', async (stack) => {
    await chatIsDown(stack);
    for (const title of flaps(3)) await stack.tellAll(title, ['chat', 'ops'], 10);
    await stack.pass(600);
    expect(stack.heard()).toEqual(flaps(3));
  });

  scene('is not left firing by a late copy of an incident that is over', async (stack) => {
    await chatIsDown(stack);
    for (const title of flaps(2)) await stack.tellAll(title, ['chat', 'ops'], 10);
    await stack.pass(600);
    expect(stack.heard()).toEqual(flaps(2));
  });
});

describe("two destinations that are each other's fallback hear a job for both once", () => {
  for (const down of [['ops'], ['ops', 'chat']])
    scene(`after an outage of ${down.join(' and ')}`, async (stack) => {
      const { admin, edit, moods, tellAll, pass, heard } = stack;
      await edit('chat', { fallbackId: 'ops' }).then(() => edit('ops', { fallbackId: 'chat' }));
      for (const id of down) moods.set(id, 503);
      await tellAll('F', ['ops', 'chat'], 120);
      moods.clear();
      await pass(60).then(() => tellAll('R', ['ops', 'chat'], 600));
      expect({ ops: heard(), chat: heard('chat') }).toEqual({ ops: ['F', 'R'], chat: ['F', 'R'] });
      expect(await admin.queueDepth()).toEqual({ ready: 0, inFlight: 0, deadLetters: 0 });
    });
});

describe('an event is held only if all its ways are', () => {
  const QUIET = { labels: { noise: 'yes' } };

  for (const [muted, loud] of PAIRS) {
    scene(`a firing by ${loud} is heard, before or after a muted one by ${muted}`, async (stack) => {
      const { mute, tell, heard } = stack;
      await mute(600, { destinationId: 'ops', match: QUIET });
      await tell('F muted', { to: muted, ...QUIET }).then(() => tell('F1', { to: loud }));
      await tell('F2', { event: 'e2', to: loud });
      await tell('F muted', { event: 'e2', to: muted, ...QUIET });
      expect(heard().slice(0, 2)).toEqual(['F1', 'F2']);
    });

    scene(`a muted firing by ${muted} keeps it open when ${loud} resolves`, async (stack) => {
      const { mute, tell, heard, resolves } = stack;
      await mute(600, { destinationId: 'ops', match: QUIET });
      await tell('F muted', { to: muted, ...QUIET }).then(() => tell('F', { to: loud }));
      await tell('R1', { to: loud });
      expect(resolves()).toEqual([]);
      await tell('R2', { to: muted }, 900);
      expect([resolves(), heard().at(-1)]).toEqual([['R2'], 'R2']);
    });
  }

  scene('a job that was heard directly is not heard again when a mute on its route ends', async (stack) => {
    const { mute, tellAll, heard } = stack;
    await mute(60, { destinationId: 'r' });
    await tellAll('F', ['r', 'ops'], 120).then(() => tellAll('R', ['r', 'ops']));
    expect(heard()).toEqual(['F', 'R']);
  });

  scene('a mute that fits every way holds it, and its end sends one firing', async (stack) => {
    const { mute, tellAll, pass, heard } = stack;
    await mute(60, { destinationId: 'ops' });
    await tellAll('F', ['ops', 'r', 'r2']);
    expect(heard()).toEqual([]);
    await pass(55);
    expect(heard()).toEqual(['F']);
  });
});

scene(
  'a late copy of a resolve that has been sent is not sent again before a repeat',
  async ({ tell, heard }) => {
    const start = Date.now();
    const titles = ['F0', 'R1', 'F2', 'F3'];
    for (const step of ['0 ops', '0 r', '1 ops', '2 ops', '1 r', '2 r', '3 r']) {
      const [index, to] = step.split(' ');
      await tell(titles[index], { to, startTime: start + Number(index), endTime: start + Number(index) });
    }
    expect(heard()).toEqual(titles);
  },
);

scene("another team's job neither stands for a waiting firing nor closes its fallback", async (stack) => {
  const { dispatcher, edit, moods, pass, heard } = stack;
  const tell = (teamId, title, state) =>
    dispatcher.dispatch(job('e', state, { teamId, to: 'own', message: { title } })).then(() => pass(30));
  await edit('own', { teamId: 'a', fallbackId: 'ops', fallbackAfterSeconds: 10 });
  moods.set('own', 503);
  await tell('a', 'F', 'ALERT');
  await tell('b', 'F of b', 'ALERT');
  await tell('b', 'R of b', 'OK');
  moods.clear();
  await pass(60);
  expect([heard('own'), heard()]).toEqual([['F'], ['F']]);
});

scene('a failed resolve and one that follows a muted firing are told as one', async (stack) => {
  const { moods, mute, tell, pass, heard } = stack;
  await tell('F1');
  moods.set('ops', 503);
  await tell('R1').then(() => mute(600));
  await tell('F2').then(() => tell('R2'));
  moods.clear();
  await pass(60);
  expect(heard()).toEqual(['F1', 'R2']);
});

scene('under two mutes, a firing goes when its own mute ends', async ({ mute, tell, pass, heard }) => {
  await mute(60, { destinationId: 'ops', match: { labels: { a: 'y' } } });
  await mute(DAY, { destinationId: 'ops', match: { labels: { b: 'y' } } });
  await tell('F critical', { labels: { a: 'y' } });
  await tell('F noise', { to: 'r', severity: 'info', labels: { b: 'y' } });
  await pass(3600);
  const early = heard();
  await pass(DAY);
  expect({ early, late: heard() }).toEqual({ early: ['F critical'], late: ['F critical', 'F noise'] });
});

scene('a muted critical firing is not lost to a lesser one of another way', async ({ mute, tell, heard }) => {
  await mute(60, { destinationId: 'ops', match: { labels: { a: 'y' } } });
  await tell('F critical', { labels: { a: 'y' } });
  await tell('F info', { to: 'r', severity: 'info' });
  await tell('R info', { to: 'r', severity: 'info' }, 3600);
  expect(heard()).toEqual(['F critical', 'F info']);
});

scene(
  'a chat that is given a team in an incident still closes its fallback',
  async ({ edit, route, moods, tell, pass, heard }) => {
    await edit('chat', { fallbackId: 'ops' });
    await route('r', ['ops', 'chat']);
    moods.set('chat', 503);
    await tell('F1', { to: 'r' }, 70);
    moods.clear();
    await pass(60);
    await edit('chat', { fallbackId: 'ops', teamId: 'a' });
    await route('r', ['ops']);
    await tell('R1', { to: 'r' }, 3600);
    await tell('F2', { to: 'r' }, 60);
    await tell('R2', { to: 'r' }, 3600);
    expect(heard()).toEqual(['F1', 'R1', 'F2', 'R2']);
  },
);

scene(
  "another team's refused jobs leave the incident as it is",
  async ({ dispatcher, vendor, pass, taken }) => {
    await vendor('ops', 'pagerduty', { teamId: 'a' });
    const tell = (teamId, title, state, body) =>
      dispatcher.dispatch(job('e', state, { teamId, message: { title, body } })).then(() => pass(30));
    await tell('a', 'F', 'ALERT', 'of a');
    await tell('b', 'R of b', 'OK');
    await tell('a', 'F again', 'ALERT', 'of a');
    await tell('b', 'F of b', 'ALERT', 'text of b');
    await tell('a', 'R', 'OK');
    expect(
      taken('ops').map(
        ({ payload: p }) => `${p.event_action} ${p.payload.summary} / ${p.payload.custom_details.body}`,
      ),
    ).toEqual(['trigger F / of a', 'trigger F again / of a', 'resolve R / of a']);
  },
);

describe('a firing that only a slower way brings', () => {
  const SEVERITIES = { C: 'critical', W: 'warning', I: 'info', R: 'critical' };
  /** `C1:r` is a critical firing by the way `r`, whose `endTime` is 1 s after the start. A number is a wait. */
  async function play({ tell, pass }, said, event = 'e', startTime = Date.now()) {
    for (const [title, to] of said.split(' ').map((word) => word.split(':'))) {
      const times = { startTime, endTime: startTime + 1000 * title.slice(1) };
      await (to ? tell(title, { event, to, severity: SEVERITIES[title[0]], ...times }, 2) : pass(title));
    }
  }

  for (const [said, expected] of [
    ['C1:r W0:ops C1:ops', 'C1 W0 C1'],
    ['W1:r I0:r2 W1:r2 I0:ops W1:ops R2:r R2:r2 R2:ops', 'W1 I0 W1 R2'],
    ['C2:r W1:r2 C2:r2 I0:ops W1:ops C2:ops', 'C2 W1 C2 I0 C2'],
    ['C2:r W1:r2 I0:ops C2:r2 W1:ops C2:ops', 'C2 W1 I0 W1 C2'],
    ['C1:r W2:r W0:r2 C1:r2 W2:r2', 'C1 W2 W0'],
    ['W1:r W1:r2 C2:r2 C0:ops W1:ops', 'W1 C2 C0'],
    ['C1:r W0:r2 C1:r2 W0:ops C1:ops R2:ops C3:ops', 'C1 W0 C1 R2 C3'],
    ['C1:r W0:r2 R2:r 60 C70:r', 'C1 W0 C70'],
  ])
    scene(`leaves no severity too low: ${said}`, async (stack) => {
      await play(stack, said);
      expect(stack.actedOn().join(' ')).toBe(expected);
    });

  for (const [status, expected] of [
    [503, 'C1 C1'],
    [404, 'C1'],
  ])
    scene(`nor after a ${status}`, async (stack) => {
      stack.moods.set('ops', status);
      await play(stack, 'C1:r W0:ops 90 C1:ops').then(() => stack.moods.clear());
      await stack.pass(60);
      expect(stack.actedOn().join(' ')).toBe(expected);
    });

  scene('reopens nothing at a fallback that has had it all directly', async (stack) => {
    const { edit, moods } = stack;
    await edit('backup').then(() => edit('ops', { fallbackId: 'backup' }));
    moods.set('ops', 503);
    await play(stack, 'W0:backup C1:backup C1:r W0:ops C1:ops 50 R2:backup 10 R2:r R2:ops 600');
    expect(stack.actedOn('backup').join(' ')).toBe('W0 C1 R2');
  });

  scene("raises no severity at a fallback that has heard them in their sender's order", async (stack) => {
    const { edit, moods } = stack;
    await edit('backup').then(() => edit('ops', { fallbackId: 'backup' }));
    moods.set('ops', 404);
    await play(stack, 'C0:backup W1:backup W1:r C0:ops W1:ops');
    expect(stack.actedOn('backup').join(' ')).toBe('C0 W1');
  });

  scene('is sent though the later one is muted', async (stack) => {
    await stack.mute(3600, { destinationId: 'ops', match: { severity: 'critical' } });
    await play(stack, 'C1:r W0:ops');
    expect(stack.heard()).toEqual(['C1', 'W0']);
  });

  scene('is sent though the later one is refused', async (stack) => {
    stack.receivers.answer = ({ title }) => (title === 'C1' ? 400 : 200);
    await play(stack, 'C1:r W0:ops');
    expect(stack.heard()).toEqual(['W0']);
  });

  scene(
    "costs no resolve, nor the next incident's page, at a fallback that two destinations share",
    async (stack) => {
      const { edit, route, moods } = stack;
      await edit('backup');
      for (const id of ['ops', 'chat'])
        await edit(id, { fallbackId: 'backup' }).then(() => moods.set(id, 404));
      await route('r', 'chat');
      await play(stack, 'C0:ops W1:ops W1:backup W1:r C0:chat W1:chat R2:backup C3:backup');
      expect(stack.actedOn('backup').join(' ')).toBe('C0 W1 R2 C3');
    },
  );

  scene('is ended by its resolve, if both come again after they were forgotten', async (stack) => {
    await play(stack, `C1:ops R2:ops ${numbered('W1', 8).join(':r ')}:r 400 C1:ops R2:ops R30:r`);
    expect(stack.heard().at(-1)).toBe('R30');
  });

  for (const to of ['ops', 'backup'])
    scene(`is closed at ${to} by the resolve that it has come after`, async (stack) => {
      const { edit, moods } = stack;
      await edit('backup').then(() => edit('ops', { fallbackId: 'backup' }));
      if (to === 'backup') moods.set('ops', 404);
      await play(stack, 'C1:r R2:r W0:ops C1:ops R2:ops');
      expect(stack.actedOn(to).join(' ')).toBe('C1 R2 W0 R2');
    });
});

scene('a firing that has passed an earlier one is the last word, wherever a worker dies', async (stack) => {
  const { world, moods, tell, pass, heard } = stack;
  for (let step = 1; step <= 40; step++) {
    const [event, startTime] = [`e${step}`, Date.now()];
    const fire = (severity, to, laterMs) =>
      tell(`F ${severity} ${step}`, { event, to, severity, startTime, endTime: startTime + laterMs });
    moods.set('ops', 503);
    await fire('critical', 'r', 1).then(() => fire('warning', 'ops', 0));
    let calls = 0;
    world.kills = () => ++calls === step;
    await fire('critical', 'ops', 1);
    world.kills = () => false;
    await pass(60).then(() => moods.clear());
    await pass(120);
    expect(heard().at(-1)).toBe(`F critical ${step}`);
  }
});
