import { expect } from 'vitest';
import { story } from '../simulation/story.js';

/** A title such as `warning2` or `ok` gives the state and the severity. */
async function sendAll({ send, pass }, titles) {
  for (const title of titles.split(' ').filter(Boolean)) {
    const news = title.startsWith('ok') ? { state: 'OK' } : { severity: title.replace(/\d+$/, '') };
    await send(title, { event: 'e1', ...news }).then(() => pass(0.002));
  }
}

for (const [name, heard, held, expected] of [
  ['a firing gives way to its repeat', '', 'error1 error2 error3', 'error3'],
  ['a firing gives way to a more severe one', '', 'info warning critical', 'critical'],
  ['a firing does not give way to a milder one', '', 'critical warning1 warning2', 'critical warning2'],
  ['a firing that nobody has heard of does not give way to its resolve', '', 'error1 error2 ok', 'error2 ok'],
  ['a repeat gives way to the resolve', 'error1', 'error2 error3 ok', 'ok'],
  ['a change of severity does not give way to the resolve', 'error', 'critical ok', 'critical ok'],
  [
    'past ten changes, the oldest firing and its resolve go together',
    '',
    'info1 ok1 info2 ok2 info3 ok3 info4 ok4 info5 ok5 info6 ok6 info7',
    'info3 ok3 info4 ok4 info5 ok5 info6 ok6 info7',
  ],
])
  story(`in an outage, ${name}`, {}, async (stack) => {
    const { admin, moods, pass, accepted } = stack;
    await sendAll(stack, heard).then(() => pass(5));
    const before = accepted().length;
    moods.set('ops', 503);
    await sendAll(stack, held).then(() => pass(100));
    moods.clear();
    await pass(20);
    expect(accepted().slice(before).join(' ')).toBe(expected);
    const [{ notifications }] = await admin.history('a1');
    expect(notifications.slice(before).map(({ outcome }) => outcome)).toEqual(
      held.split(' ').map((title) => (expected.split(' ').includes(title) ? 'delivered' : 'superseded')),
    );
  });

story(
  'a repeat takes over the age and the wait of the firing that it replaces',
  { retryForSeconds: 100 },
  async ({ admin, moods, posts, pass, send }) => {
    moods.set('ops', 503);
    for (let second = 0; second < 98; second++) await send('repeat', { event: 'e1' }).then(() => pass(1));
    expect(posts.length).toBeLessThan(12);
    await pass(5);
    expect(await admin.parked('ops')).toMatchObject([{ reason: 'exhausted' }]);
  },
);
