import { describe, expect } from 'vitest';
import { httpEvent, intakeOf } from '../simulation/intake.js';
import { story } from '../simulation/story.js';
import { alert, group } from '../sources/payloads.js';
import { DAY, headlines, sceneOf } from '../support/scene.js';
import { via } from './incidents.js';
import { restore } from './restore.js';

const WAYS = ['direct', 'fallback', 'routed'];
const firings = (held) => WAYS.map((way) => `F ${held}-${way}`);
const [WEB_1, WEB_2] = ['web-1', 'web-2'].map((host) => `DiskFull: Disk full on ${host}`);
const SILENT = 'No heartbeat from silent';

/** A story that starts at the upgrade, from what `leaveIncidents` left. Every receiver works again. */
const upgraded = (name, tell, settings = {}) =>
  story(name, settings, async (plain) => {
    const stack = sceneOf(plain);
    const { tokens, alerts, slack } = await restore(stack, 'format-1.1');
    stack.model('pager', 'pagerduty');
    const { answer, fields, messages } = stack.model('chat', 'slackBot');
    const headers = { authorization: `Bearer ${fields.token}`, 'content-type': 'application/json' };
    for (const { channel, text } of slack)
      answer({ method: 'POST', url: '/chat.postMessage', headers, body: JSON.stringify({ channel, text }) });
    expect(messages).toMatchObject(slack);
    const { invoke } = intakeOf(stack);
    const post = async (id, payload = '', token = tokens[id]) =>
      (await invoke(httpEvent(id, token, payload))).statusCode;
    await tell({ ...stack, alerts, messages, post });
  });

describe('what format 1.1 stored opens whole', () => {
  upgraded('history', async ({ admin }) => {
    const outcomes = async (alertId) =>
      (await admin.history(alertId))
        .filter(({ destinationId }) => destinationId !== 'r')
        .map(
          ({ destinationId, eventId, notifications }) =>
            `${destinationId} ${eventId}: ${notifications.map(({ outcome }) => outcome)}`,
        )
        .sort();
    expect(await outcomes('a1')).toEqual([
      'again orphan: parked',
      'backup fallen: delivered',
      'chat slack-direct: delivered',
      'chat slack-routed: delivered',
      'db routed: delivered',
      'down flap: delivered,waiting,waiting',
      ...WAYS.map((way) => `down waiting-${way}: waiting`),
      ...['muted', 'parked', 'waiting'].map((held) => `main ${held}-fallback: parked`),
      ...WAYS.map((way) => `off parked-${way}: parked`),
      'ops fallen: delivered',
      'pager rekeyed: delivered',
      'pager routed: delivered',
      ...WAYS.map((way) => `quiet muted-${way}: waiting`),
    ]);
    expect(await outcomes('DiskFull')).toEqual(['chat source/am/f-web-1: delivered']);
  });

  upgraded('its open incidents are listed, and can be resolved by hand', async (stack) => {
    const { admin, pass, messages, tell } = stack;
    await pass(330);
    const listed = async () => Object.fromEntries((await admin.alerts()).map((one) => [one.eventId, one]));
    const all = await listed();
    const held = ['muted', 'parked', 'waiting'].flatMap((why) => WAYS.map((way) => `${why}-${way}`));
    const sent = ['fallen', 'flap', 'orphan', 'queued', 'rekeyed', 'routed', 'slack-direct', 'slack-routed'];
    const sources = ['source/am/f-web-1', 'source/am/f-web-2', 'source/silent/heartbeat'];
    expect(Object.keys(all).sort()).toEqual([...held, ...sent, ...sources].sort());
    expect(all['source/am/f-web-1']).toMatchObject({ alertId: 'DiskFull', sourceId: 'am', title: WEB_1 });
    expect(all.routed.told.map(({ destinationId }) => destinationId).sort()).toEqual(['db', 'pager']);
    expect(all['muted-direct']).toMatchObject({ alertId: 'a1', heldBy: [{ kind: 'mute' }] });

    await admin.resolve(all['slack-routed'].id).then(() => pass(5));
    expect(headlines(messages)).not.toContainEqual(expect.stringMatching(/FIRING.*slack-routed/));
    await tell('F routed', { event: 'routed', ...via('both') });
    await tell('R rekeyed', { event: 'rekeyed', to: 'pager' }, 4000);
    const later = await listed();
    expect(later.routed).toMatchObject({ alertId: 'a1', labels: { to: 'both' }, since: all.routed.since });
    expect(later['muted-direct']).toMatchObject({ alertId: 'a1' });
    expect([later['slack-routed'], later.rekeyed]).toEqual([undefined, undefined]);
  });

  upgraded('parked notifications', async ({ admin }) => {
    const parked = async (id) => (await admin.parked(id)).map(({ job }) => job.message.title).sort();
    expect([await parked('off'), await parked('again')]).toEqual([firings('parked'), ['F orphan']]);
    expect(await admin.parked('main')).toMatchObject(Array(3).fill({ reason: 'disabled', state: 'ALERT' }));
  });

  upgraded('status, mutes and sources', async ({ admin }) => {
    const { destinations, sources, mutes } = await admin.status();
    expect(destinations).toHaveLength(13);
    expect(destinations.filter(({ waiting, parked }) => waiting + parked > 0)).toMatchObject([
      { id: 'again', status: 'healthy', waiting: 0, parked: 1 },
      { id: 'down', status: 'failing', waiting: 5, parked: 0, lastError: { status: 503 } },
      { id: 'main', status: 'disabled', waiting: 0, parked: 3 },
      { id: 'off', status: 'disabled', waiting: 0, parked: 3 },
    ]);
    expect(mutes).toMatchObject([{ destinationId: 'quiet', reason: 'maintenance' }]);
    expect(sources).toMatchObject([
      { id: 'am', format: 'alertmanager', to: 'r', lastHeardAt: expect.any(Date) },
      { id: 'live', everySeconds: 3600, lastHeardAt: expect.any(Date) },
      { id: 'silent', everySeconds: 600, silentSince: expect.any(Date) },
    ]);
    expect(sources[1]).not.toHaveProperty('silentSince');
  });

  upgraded('feedback', async ({ codes }) => {
    expect((await codes()).sort()).toEqual(['disabled', ...Array(4).fill('http_status')]);
  });
});

describe('what format 1.1 stored goes on', () => {
  upgraded('what was waiting or queued is delivered once and in order', async (stack) => {
    const { admin, posts, messages, pass, heard } = stack;
    await pass(60);
    // The resolve before it had failed, so the firing cancels it.
    expect(heard('down').filter((title) => title.endsWith('flap'))).toEqual(['F2 flap']);
    expect(heard('down').sort()).toEqual([...firings('waiting'), 'F2 flap']);
    expect(heard('db')).toEqual(['F queued']);
    expect(headlines(messages.slice(3))).toEqual([`[FIRING] ${WEB_2}`]);
    await pass(1800);
    expect(posts).toHaveLength(6);
    expect(await admin.queueDepth()).toMatchObject({ ready: 0, deadLetters: 0 });
  });

  upgraded('what was muted goes out when the mute ends', async ({ admin, pass, heard }) => {
    const [{ until }] = await admin.mutes();
    await pass((until - Date.now()) / 1000 - 1);
    expect(heard('quiet')).toEqual([]);
    await pass(6);
    expect(heard('quiet').sort()).toEqual(firings('muted'));
  });

  upgraded('what was parked goes out when its destination is enabled', async ({ admin, pass, heard }) => {
    await admin.enable('off').then(() => pass(600));
    expect([heard('off').sort(), await admin.parked('off')]).toEqual([firings('parked'), []]);
  });

  upgraded(
    "a deleted destination's notification waits for a replay",
    async ({ admin, edit, pass, heard }) => {
      await edit('again').then(() => pass(3600));
      expect(heard('again')).toEqual([]);
      await admin.replay('again').then(() => pass(5));
      expect(heard('again')).toEqual(['F orphan']);
    },
  );

  upgraded('the feedback clears as its causes end', async ({ admin, pass, codes }) => {
    await Promise.all([admin.enable('off'), admin.discard('main'), admin.replay('again'), pass(120)]);
    expect(await codes().then(() => codes())).toEqual([]);
  });

  upgraded("a source's token works, and no other", async ({ post, pass, messages }) => {
    const payload = group([alert({ host: 'web-3', start: Date.now() })]);
    expect([await post('am', payload, 'wrong'), await post('am', payload)]).toEqual([401, 202]);
    await pass(10);
    expect(headlines(messages)).toContain('[FIRING] DiskFull: Disk full on web-3');
  });

  upgraded(
    'a live heartbeat fires a period after its last beat, and a silent one not again',
    async (stack) => {
      const { admin, pass, heard } = stack;
      const { lastHeardAt } = (await admin.status()).sources.find(({ id }) => id === 'live');
      await pass((lastHeardAt - Date.now()) / 1000 + 3599);
      expect(heard('beats')).toEqual([]);
      await pass(6);
      expect(heard('beats')).toEqual(['No heartbeat from live']);
    },
  );

  upgraded('repeats are silent edits', async ({ alerts, messages, post, tell }) => {
    await post('am', group([alert(alerts[0])]));
    await tell('F direct again', { event: 'slack-direct', to: 'chat' });
    await tell('F routed again', { event: 'slack-routed', ...via('chat') });
    expect(headlines(messages)).toEqual([
      `[FIRING] ${WEB_1}`,
      '[FIRING] F direct again',
      '[FIRING] F routed again',
      `[FIRING] ${WEB_2}`,
    ]);
  });
});

for (const [when, seconds, settings] of [
  ['at once', 0],
  ['60 quiet days later', 60 * DAY, { recoverEverySeconds: 1800 }],
])
  upgraded(
    `each incident that format 1.1 left open is resolved in its place, ${when}`,
    async (stack) => {
      const { alerts, messages, post, say, pass, heard, taken } = stack;
      await pass(seconds);
      // Without labels, the rules alone would send these to `rest`.
      const resolve = (to, ...events) => Promise.all(events.map((event) => say(`R ${event}`, { event, to })));
      await resolve('r', 'routed', 'slack-routed', 'queued', 'waiting-routed');
      await resolve('chat', 'slack-direct');
      await resolve('pager', 'rekeyed');
      await resolve('ops', 'fallen');
      await resolve('down', 'flap', 'waiting-direct');
      await resolve('main', 'waiting-fallback');
      await post('am', group(alerts.map((one) => alert({ ...one, end: Date.now() }))));
      await post('silent').then(() => pass(120));

      const resolves = (...place) =>
        heard(...place)
          .filter((title) => title.startsWith('R '))
          .sort();
      expect({
        slack: headlines(messages.filter(({ thread_ts }) => !thread_ts)),
        formerKey: resolves('pager', 'a'),
        fallback: resolves('backup'),
        ops: resolves('ops'),
        db: resolves('db'),
        down: resolves('down'),
        rest: resolves('rest'),
        heartbeat: taken('beats').flatMap(({ title, payload }) => (title === SILENT ? payload.state : [])),
      }).toEqual({
        slack: [WEB_1, 'R slack-direct', 'R slack-routed', WEB_2].map((title) => `[RESOLVED] ${title}`),
        formerKey: ['R rekeyed', 'R routed'],
        fallback: ['R fallen'],
        ops: ['R fallen'],
        db: ['R queued', 'R routed'],
        down: ['R flap', ...WAYS.map((way) => `R waiting-${way}`)],
        rest: [],
        heartbeat: ['OK'],
      });
    },
    settings,
  );
