import { expect } from 'vitest';
import { story } from '../simulation/story.js';

const withFallback = (name, settings, tell, fields = {}) =>
  story(name, settings, async (stack) => {
    await stack.put('backup');
    await stack.put('ops', { fallbackId: 'backup', ...fields });
    await tell(stack);
  });

withFallback(
  'a late firing goes to the fallback on time, and the resolve follows it from behind the failing head',
  { retryDelaysSeconds: [300] },
  async ({ moods, posts, pass, send, accepted }) => {
    moods.set('ops', 503);
    await send('firing', { event: 'e1' });
    await pass(59);
    expect(accepted('backup')).toEqual([]);
    await pass(4);
    expect(accepted('backup')).toEqual(['firing']);
    await send('resolve', { event: 'e1', state: 'OK' });
    await pass(2);
    expect(accepted('backup')).toEqual(['firing', 'resolve']);
    expect(posts.filter(({ to }) => to === 'ops')).toHaveLength(1);
  },
);

withFallback(
  'a fallback keeps up with a flapping event, which is not parked to make room',
  {},
  async ({ admin, moods, pass, send, accepted, events }) => {
    moods.set('ops', 503);
    const titles = Array.from({ length: 26 }, (_, index) => String(index));
    for (const title of titles)
      await send(title, { event: 'e1', state: title % 2 ? 'OK' : 'ALERT' }).then(() => pass(10));
    await pass(60);
    expect(accepted('backup')).toEqual(titles);
    await pass(3000);
    expect([await admin.parked('ops'), events('exhausted_retries')]).toEqual([[], []]);
    await pass(400);
    expect(events('exhausted_retries')).toHaveLength(1);
    moods.clear();
    await pass(20);
    expect(accepted().at(-1)).toBe('25');
  },
);

withFallback('repeats do not put off the deadline', {}, async ({ moods, pass, send, accepted }) => {
  moods.set('ops', 503);
  for (let index = 0; index < 8; index++) await send(String(index), { event: 'e1' }).then(() => pass(8));
  expect(accepted('backup')).toEqual(['7']);
});

withFallback(
  'with no wait, a firing is copied after its first failure, and never while all is well',
  {},
  async ({ moods, pass, send, accepted }) => {
    await send('well').then(() => pass(5));
    moods.set('ops', 503);
    await send('failed').then(() => pass(1));
    expect(accepted('backup')).toEqual(['failed']);
  },
  { fallbackAfterSeconds: 0 },
);

withFallback(
  'what is waiting is copied as soon as its destination is disabled',
  {},
  async ({ admin, moods, pass, send, accepted }) => {
    moods.set('ops', 503);
    await send('firing').then(() => pass(10));
    await admin.disable('ops').then(() => pass(4));
    expect(accepted('backup')).toEqual(['firing']);
    expect(await admin.parked('ops')).toMatchObject([{ reason: 'disabled' }]);
  },
);

withFallback(
  'firings below fallbackFrom stay out of the fallback, and the resolve of one that went follows it',
  {},
  async ({ moods, pass, send, accepted }) => {
    moods.set('ops', 503);
    await send('minor', { severity: 'warning' });
    await send('minor resolve', { event: 'minor', state: 'OK' });
    await send('major', { severity: 'error' }).then(() => pass(70));
    await send('milder', { event: 'major', severity: 'info' });
    await send('major resolve', { event: 'major', state: 'OK', severity: 'info' }).then(() => pass(70));
    expect(accepted('backup')).toEqual(['major', 'major resolve']);
  },
  { fallbackFrom: 'error' },
);
