import { expect } from 'vitest';
import { job } from '../support/jobs.js';
import { scene } from './inhibitions.js';

// Holds where an event has several destinations, ways or rules, or its severity changes.

scene(
  'a cause that comes to fit both sides lets go of its like',
  async ({ inhibit, cause, pass, heard, heldBy }) => {
    await inhibit({ equal: [] });
    await cause('a', { node: 'n1' }).then(() => pass(5));
    await cause('b', { node: 'n2', severity: 'warning' }).then(() => pass(300));
    expect(heard()).toEqual(['a']);
    await cause('a lesser', { node: 'n1', severity: 'warning' }).then(() => pass(7200));
    expect([heard(), await heldBy('NodeDown')]).toEqual([expect.arrayContaining(['b']), []]);
  },
  { recoverEverySeconds: 300 },
);

scene(
  "another team's alert with the same eventId holds nothing",
  async ({ inhibit, edit, dispatcher, pass, heard }) => {
    await edit('chat').then(() => inhibit({ equal: [] }));
    const tell = (event, state, teamId, to, alertId, title, severity) => {
      const made = job(event, state, {
        teamId,
        alertId,
        message: { title, severity, startTime: Date.now(), endTime: Date.now() },
      });
      return dispatcher
        .dispatch({ ...made, channel: { ...made.channel, webhookId: to } })
        .then(() => pass(10));
    };
    await tell('down', 'ALERT', 'web', 'chat', 'NodeDown', 'web down', 'critical');
    await tell('down', 'ALERT', 'db', 'ops', 'NodeDown', 'db down', 'critical');
    await tell('down', 'OK', 'db', 'ops', 'NodeDown', 'db up', 'critical');
    await tell('s', 'ALERT', 'db', 'ops', 'Slow', 'db slow', 'warning').then(() => pass(7200));
    expect(heard()).toEqual(['db down', 'db up', 'db slow']);
  },
);

scene('an escalation of what was told does not wait', async ({ inhibit, symptom, pass, until }) => {
  await inhibit({ hold: { severity: 'warning' }, waitSeconds: 600 });
  await symptom('note', { severity: 'info' }).then(() => until('note'));
  await pass(10).then(() => symptom('worse'));
  expect(await until('worse')).toBeLessThan(5);
});

for (const order of [
  ['ops', 'r'],
  ['r', 'ops'],
])
  for (const how of ['wait', 'mute'])
    scene(
      `the way that wants resolves gets one, ${order[0]} first, after a ${how}`,
      async ({ inhibit, mute, route, symptom, pass, heard }) => {
        await route('r', 'ops', [{ to: 'ops', sendResolved: false }]);
        await (how === 'wait' ? inhibit() : mute(60, { destinationId: 'ops' }));
        for (const to of order)
          await symptom('F', { startTime: 1, endTime: 1, to }).then(() => pass(how === 'wait' ? 0.1 : 5));
        await pass(120);
        for (const to of ['ops', 'r'])
          await symptom('R', { startTime: 1, endTime: 2, to }).then(() => pass(5));
        await pass(600);
        expect(heard()).toEqual(['F', 'R']);
      },
    );

scene(
  'a firing that went out with resolves, and whose resolve failed, still gets one',
  async ({ route, tell, heard, moods, pass }) => {
    await route('r', 'ops', [
      { match: { severity: 'critical' }, to: 'ops' },
      { to: 'ops', sendResolved: false },
    ]);
    const warning = { to: 'r', severity: 'warning' };
    await tell('F critical', { to: 'r' });
    await tell('F warning', warning).then(() => moods.set('ops', 503));
    await tell('R1', warning);
    await tell('F again', warning).then(() => moods.clear());
    await pass(900);
    await tell('R2', warning, 900);
    expect(heard().join()).toMatch(/R\d/);
  },
);

scene(
  'a critical page that waits is not hidden by its lesser repeat',
  async ({ inhibit, cause, symptom, moods, pass, heard }) => {
    await inhibit()
      .then(() => cause('down'))
      .then(() => pass(60));
    moods.set('ops', 503);
    await symptom('dead', { severity: 'critical' }).then(() => pass(5));
    await symptom('slow').then(() => pass(5));
    moods.clear();
    await pass(3600);
    expect(heard()).toContain('dead');
  },
);

scene(
  'an escalation after a cancelled resolve does not wait, with holdResolveSeconds',
  async ({ inhibit, edit, symptom, pass, until }) => {
    await edit('ops', { holdResolveSeconds: 300 }).then(() => inhibit());
    await symptom('note', { severity: 'info' }).then(() => pass(600));
    await symptom('R', { severity: 'info' }).then(() => pass(10));
    await symptom('again', { severity: 'info' }).then(() => pass(2));
    await symptom('worse');
    expect(await until('worse')).toBeLessThan(5);
  },
);

scene(
  'a cause holds nothing by labels that it had only where it has resolved',
  async ({ inhibit, edit, cause, symptom, pass, heard }) => {
    await edit('pager').then(() => inhibit());
    await cause('down', { to: 'pager', event: 'x', node: 'n2' }).then(() => pass(5));
    await cause('down', { event: 'x', node: 'n1' }).then(() => pass(5));
    await cause('R', { event: 'x', node: 'n1' }).then(() => pass(5));
    await symptom('slow').then(() => pass(7200));
    expect(heard()).toContain('slow');
  },
);

scene(
  'a cause that has not been critical for a day holds nothing',
  async ({ inhibit, edit, cause, symptom, pass, heard }) => {
    await edit('pager')
      .then(() => edit('chat'))
      .then(() => inhibit({ when: { severity: 'critical' } }));
    await cause('down', { to: 'pager' }).then(() => pass(5));
    await symptom('slow');
    for (let count = 0; count < 10; count++)
      await cause('lesser', { to: 'chat', severity: 'error' }).then(() => pass(43_200));
    expect(heard()).toContain('slow');
  },
);

scene("another team's severity makes no cause", async (stack) => {
  const { inhibit, edit, dispatcher, pass, heard } = stack;
  await edit('chat').then(() => inhibit({ when: { severity: 'critical' }, equal: [] }));
  const tell = (event, teamId, to, severity) =>
    dispatcher
      .dispatch(job(event, 'ALERT', { teamId, to, message: { title: event, severity } }))
      .then(() => pass(60));
  await tell('down', 'web', 'chat', 'critical');
  await tell('down', 'db', 'ops', 'error');
  await tell('slow', 'db', 'ops', 'warning');
  expect(heard()).toContain('slow');
});

scene(
  "a route's rule that wants resolves gets one, whichever way came first",
  async ({ edit, route, tell, heard }) => {
    await edit('ops', { sendResolved: false });
    await route('r', 'ops', [{ to: 'ops', sendResolved: true }]);
    for (const to of ['ops', 'r']) await tell('F', { startTime: 1, endTime: 1, to });
    for (const to of ['r', 'ops']) await tell('R', { startTime: 1, endTime: 2, to });
    expect(heard()).toEqual(['F', 'R']);
  },
);
