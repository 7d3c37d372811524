import { expect, it, onTestFinished, vi } from 'vitest';
import { SourceItems } from '../../functions/store/alert/sources.js';
import { inhibitionsItem } from '../../functions/store/hold/inhibitions.js';
import { CALLS } from '../../infra/ui/calls.js';
import { toWire } from '../../infra/ui/wire.js';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { numbered } from '../support/scene.js';
import { describeInBrowser, firing, start } from './browser.js';

const HOSTILE = `<img src=x onerror="document.title='owned'"></h3><script>alert(1)</script>${'W'.repeat(24)}`;
const ALL_WELL = 'Nothing is failing or held back';
const inAnHour = () => Date.now() + 3_600_000;

describeInBrowser('the page', () => {
  it('claims no health while it does not know, says why, and recovers by itself', async () => {
    const { page, aws, ui, stop, open, go, sees, tick } = await start();
    await open();
    const warns = async (words) => {
      await sees(words, page.getByRole('alert'));
      await sees(/What you see is from \d\d:\d\d:\d\d \(\d+ s ago\)/);
      await expect.poll(() => page.title()).toBe('OUT OF DATE · alertpost');
      expect(await page.locator('main').innerText()).not.toMatch(/Nothing is|healthy|0 firing/);
    };
    const recovers = async () => {
      aws.before = async () => {};
      await eventually(async () => {
        await page.clock.fastForward(500);
        expect(await page.title()).toBe('0 firing · alertpost');
      });
      await sees(ALL_WELL).then(() => sees('Nothing is firing'));
    };
    await recovers();

    let resume: () => void;
    const hanging = new Promise((resolve) => (resume = resolve));
    aws.before = () => hanging;
    await tick().then(() => page.clock.fastForward(9000));
    await warns('No answer has come');
    resume();
    await recovers();
    await Promise.all([page.waitForRequest(/alerts$/, { timeout: 15_000 }), tick()]);

    for (const [name, words] of [
      ['ExpiredTokenException', 'credentials have expired'],
      ['ThrottlingException', 'AWS is throttling'],
    ]) {
      aws.before = () => Promise.reject(Object.assign(new Error('no'), { name }));
      await tick().then(() => warns(words));
      await recovers();
    }

    await go('Delivery').then(() => sees('healthy'));
    await stop().then(tick);
    await warns('The stack does not answer');
    await page.setViewportSize({ width: 360, height: 300 });
    await page.evaluate('scrollTo(0, 9999)');
    expect((await page.getByRole('alert').boundingBox()).y).toBeGreaterThan(0);
    ui.stop();
    await tick().then(() => warns('cannot reach "alertpost ui"'));
  });

  it('says on its first screen who is not being told, and why', async () => {
    const stack = await start();
    const { page, admin, health, receiver, intakeUrl, put, send, open, go, sees, card, row } = stack;
    await Promise.all([put('theirs', { teamId: 't1' }), put('quiet', { name: 'Night desk' })]);
    const rules = [{ match: { severity: 'info' }, to: 'ops' }];
    await admin.putDestination({ id: 'by-rule', service: 'route', rules });
    await admin.putSource({ id: 'beat', format: 'heartbeat', to: 'quiet', everySeconds: 60 });
    await admin.putSource({ id: 'unused', format: 'grafana', to: 'ops' });
    await admin.putSource({ id: 'locked-out', format: 'jobs', to: 'ops' });
    await admin.mute({ destinationId: 'quiet', until: inAnHour(), reason: 'moving desks' });
    const headers = { authorization: 'Bearer mistyped' };
    await fetch(`${intakeUrl}/v1/sources/locked-out`, { method: 'POST', headers, body: '[]' });
    receiver.answer = ({ body }) => (body.includes('refused') ? 400 : 200);
    await send(firing('refused'), firing('foreign', { to: 'theirs' }), firing('lost', { to: 'by-rule' }));
    await send(firing('fine'), firing('hushed', { to: 'quiet' }));
    // Stored directly, since the shortest period is a minute.
    const silence = { since: Date.now(), firedAt: Date.now(), to: 'quiet' };
    await new SourceItems(health, health).heartbeat('beat').update(() => ({ state: 'silent', silence }));

    await open();
    await sees('Someone may not be told');
    await sees('The heartbeat beat is silent');
    await sees(/locked-out .*wrong token.*401/);
    await page.getByText(/^And \d more/).click();
    await sees('Every firing for quiet is muted').then(() => sees('unused has never been heard from'));
    await sees(/Told ops \d\d:\d\d:\d\d/, card('fine'));
    await sees(/Not told: quiet.*Muted until.*moving desks/, card('hushed'));
    const causes = [
      ['refused', 'ops', 'HTTP 400'],
      ['foreign', 'theirs', "not the destination's team"],
      ['lost', 'by-rule', 'no rule of the route matches'],
    ];
    for (const [title, id, cause] of causes) {
      await sees(new RegExp(`Not told: parked at ${id}.*${cause}`), card(title));
      await sees(new RegExp(`${id} has 1 parked: .*${cause}`));
    }
    expect(await page.title()).toBe('⚠ 5 firing · alertpost');

    await go('Delivery');
    for (const [, , cause] of causes) await sees('pages parked', row(cause));
    await sees('all muted', row('Night desk')).then(() => sees('losing alerts', row('locked-out')));
    expect(await page.getByText('healthy').count()).toBe(0);
    await page.getByRole('searchbox').fill('night');
    await expect
      .poll(() => page.getByRole('table').first().getByRole('link').allInnerTexts())
      .toEqual(['quiet']);
  });

  it('says what a test, a replay and an enable really did, and who did them', async () => {
    const { page, admin, receiver, put, send, open, go, sees, button, confirm, idle, tick, row } =
      await start();
    await put('slow');
    let answer: (status: number) => void;
    receiver.answer = () => new Promise((resolve) => (answer = resolve));
    await open('#destination?id=slow');
    await button('Test').click();
    await open('#destination?id=ops');
    await eventually(() => answer(200));
    await sees('slow took the test message');

    receiver.answer = () => 400;
    await button('Test').click();
    await sees('ops did not take the test message: HTTP 400');
    await button('Disable').click();
    await button('Cancel').click();
    expect((await admin.health('ops')).status).not.toBe('disabled');
    await send(firing('rejected'));
    await button('Disable').click();
    await confirm('Disable').then(() => sees('Disabled ops'));
    await button('Replay').click();
    await confirm('Replay').then(() => sees('ops is disabled, so nothing goes out'));
    await idle();
    await button('Enable').click();
    await sees('Enabled ops').then(() => idle());
    await tick().then(() => sees(/Enabled ops. It now has 1 parked: HTTP 400/));

    receiver.answer = () => 200;
    await button('Replay').click();
    await confirm('Replay').then(() => sees('Queued 1 notification'));
    await idle().then(tick);
    await sees('It now has no backlog');
    await go('Actions');
    await sees('not delivered: HTTP 400', row('Sent a test message'));
    expect(await page.locator('main').innerText()).not.toContain('testDestination');
  });

  it('has a backlog in order, keeps its page, and discards only what it showed', async () => {
    const { page, admin, send, open, go, sees, button, confirm, tick, card, titles, dialog } = await start();
    await admin.disable('ops');
    await send(firing('minor', { severity: 'info', alertId: 'cert', labels: { host: 'api' } }));
    await open('#destination?id=ops');
    await sees(/info cert.*host=api/, card('minor'));
    await button('Discard all').click();
    await send(firing('grave', { severity: 'critical' })).then(tick);
    await titles(['grave', 'minor']);
    await sees('Discard 1 notification at ops?', dialog);
    await confirm('Discard all').then(() => sees('Discarded 1 notification at ops'));
    await titles(['grave']);

    await button('Discard').click();
    await confirm('Discard').then(() => sees('Nothing is waiting, on hold or parked'));
    expect(await page.evaluate('document.activeElement.ariaLabel')).toBe('Backlog');

    await send(
      ...numbered('w', 25).map((title) => firing(title, { severity: 'warning' })),
      firing('last', { severity: 'info' }),
    );
    await tick().then(() => go('Next'));
    await titles(['last']);
    await page.reload().then(() => titles(['last']));
    await go('Previous').then(() => button('Discard this page').waitFor());
  });

  it('has the time at which a page was taken, and calls no hop or drop delivered', async () => {
    const { page, admin, receiver, send, open, go, sees, button, confirm, dialog, idle } = await start();
    await admin.putDestination({ id: 'void', service: 'none' });
    await admin.putDestination({ id: 'both', service: 'route', rules: [{ to: ['ops', 'void'] }] });
    await admin.disable('ops');
    await send(firing('late', { to: 'both', link: 'javascript:alert(1)' }));
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 107_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    await admin.enable('ops');
    await eventually(async () => expect((await admin.alerts())[0].told[0].outcome).toBe('delivered'));
    const [{ told }] = await admin.alerts();
    await open().then(() => go('late'));
    const timeline = page.getByRole('region', { name: 'Timeline' });
    const clock = told[0].at.toISOString().slice(11, 19);
    await sees(new RegExp(`${clock}Firing to ops delivered (1[01]\\d s|2 min) after its dispatch`), timeline);
    await sees('Firing to void told nobody', timeline).then(() => sees('Dropped on purpose at void'));
    expect(await page.getByText('delivered').count()).toBe(1);
    expect(await page.getByText('Open its link').count()).toBe(0);

    await button('Resolve').click();
    await dialog.getByLabel('Reason').fill('host retired');
    await confirm('Resolve').then(() => sees(/by hand.*host retired/, timeline));
    await idle();
    expect(receiver.accepted().at(-1).body).toContain('host retired');
  });

  it('finds by words and labels, keeps the search fresh and in the address, and finds a resolve', async () => {
    const { page, send, open, go, sees, tick, titles, search } = await start();
    const disk = (host, rest) => firing(`Disk full ${host.at(-1)}`, { labels: { host }, ...rest });
    await send(disk('db-1'), disk('web-2'), job('e1'), job('e1', 'OK', { message: { title: 'Calm again' } }));
    await open().then(() => search('db-1 disk'));
    await titles(['Disk full 1']);
    await sees('A mute cannot match words');
    await search('full host=~"db.*"').then(() => go('Disk full 1'));
    await sees('Who was told');
    await page.goBack().then(() => page.reload());
    await titles(['Disk full 1']);
    expect(await page.getByRole('searchbox').inputValue()).toBe('full host=~"db.*"');
    await send(disk('db-3')).then(tick);
    await titles(['Disk full 3', 'Disk full 1']);
    await search('calm').then(() =>
      sees('Calm again', page.getByRole('region', { name: 'Lately resolved' })),
    );
    await search('host=~"("').then(() => sees('needs a regular expression', page.getByRole('alert')));
  });

  it('mutes just what a search or an alert shows, asks about what fits nothing, and shows what a mute holds', async () => {
    const { page, admin, send, open, go, sees, button, confirm, dialog, titles, search } = await start();
    const on = (host, severity) => firing(`${severity} ${host}`, { severity, labels: { host } });
    await send(on('db', 'critical'), on('db', 'warning'), on('web', 'warning'));
    await open().then(() => go('2 warning'));
    await search('host=db').then(() => titles(['warning db']));
    await button('Mute this search').click();
    await sees('This fits 1 firing alert', dialog).then(() => sees('warning db', dialog));
    await dialog.getByLabel('For', { exact: true }).fill('soon');
    await confirm('Mute').then(() => sees('Say for how long', dialog));
    await dialog.getByLabel('For', { exact: true }).fill('1h 30m');
    await confirm('Mute').then(() => sees('It fits 1 firing alert'));
    const [{ match, until, createdAt }] = await admin.mutes();
    expect(match).toEqual({ severity: ['warning'], matchers: ['host=db'] });
    expect(Math.round((until - createdAt) / 60_000)).toBe(90);

    await go('Holds');
    await page.getByRole('link', { name: /no notification|at ops/ }).click();
    await titles(['warning db']);
    await go('Holds');
    await button('Unmute').click();
    await confirm('Unmute').then(() => sees('Nothing is muted'));

    await button('New mute').click();
    await confirm('Mute').then(() => sees('Nothing was muted. This mutes every firing', dialog));
    await dialog.getByLabel('Matchers').fill('hots="db"');
    const from = new Date(Date.now() + 86_400_000).toISOString().slice(0, 16);
    await dialog.getByLabel('Start').fill(from);
    await confirm('Mute').then(() => sees('Nothing was muted. This fits no alert', dialog));
    await page.clock.fastForward(500).then(() => sees(/^This fits no alert/, dialog));
    expect(await admin.mutes()).toEqual([]);
    await dialog.getByLabel('Mute anyway').check();
    await confirm('Mute').then(() => sees('It fits 0 firing alerts'));
    expect(await admin.mutes()).toMatchObject([
      { from: new Date(`${from}Z`), until: new Date(Date.parse(`${from}Z`) + 3_600_000) },
    ]);

    await go('Alerts').then(() => go('warning web'));
    await button('Mute').focus();
    await page.keyboard.press('Enter');
    await sees('This fits 1 firing alert', dialog);
    await dialog.getByLabel('Reason').press('Enter');
    await sees('Muted alertId=a1 host="web"');
    await expect.poll(() => page.evaluate('document.activeElement.textContent')).toBe('Mute');
  });

  it('has a place for alert groups, inhibitions, schedules and noise', async () => {
    const { page, admin, health, put, send, open, go, sees, row, titles } = await start();
    await put('chat', { groupBy: ['alertname'], groupWaitSeconds: 0 });
    await put('office', { muteDuring: [{ weekdays: ['sunday:saturday'] }] });
    // Stored directly, since putInhibition waits for the workers' caches.
    const inhibition = {
      id: 'node-down',
      when: { alertId: 'node' },
      hold: { alertId: 'app' },
      equal: [],
      waitSeconds: 600,
    };
    await inhibitionsItem(health).update(() => ({
      inhibitions: [{ ...inhibition, declared: false }],
    }));
    const pods = numbered('pod', 3).map((title) => firing(title, { to: 'chat', alertId: 'Pods' }));
    await send(...pods, firing('nightly', { to: 'office' }), firing('symptom', { alertId: 'app' }));
    await eventually(async () => {
      const members = await admin.alerts({ text: 'pod' });
      expect(members.map(({ told }) => told[0]?.outcome)).toEqual(Array(3).fill('delivered'));
    });
    await open();
    await sees('Inhibited by node-down').then(() => sees('Held by the schedule of office'));
    await go('Pods: 3 alerts of one group').then(() => titles(['pod2', 'pod1', 'pod0']));

    await go('Holds');
    await sees('1 at ops', row('node-down'));
    await sees('muted during sunday to saturday (UTC)', row('office'));
    await go('1 at office').then(() => titles(['nightly']));

    await go('Noise').then(() => sees('5 new incidents'));
    const heights = await page
      .locator('figure rect.incidents')
      .evaluateAll((bars) => bars.map((bar) => bar.height.baseVal.value));
    expect([heights.length, heights.at(-1) + heights.at(-2)]).toEqual([24, 5]);
    await sees('3', row('Pods'));
  });

  it("notes a stranger's request to a source that is being heard, and calls nothing broken", async () => {
    const { admin, intakeUrl, open, go, sees, row } = await start();
    const { token } = await admin.putSource({ id: 'busy', format: 'jobs', to: 'ops' });
    for (const bearer of [token, 'guessed']) {
      const headers = { authorization: `Bearer ${bearer}` };
      await fetch(`${intakeUrl}/v1/sources/busy`, { method: 'POST', headers, body: '[]' });
    }
    await open().then(() => sees('Nothing is failing, but take note'));
    await sees('busy is being heard, but also got a wrong token');
    await go('Delivery').then(() => sees(/^heard$/, row('a wrong or missing token (401)')));
  });

  it('passes off no part of a storm as the whole, and counts it all when asked', async () => {
    const { page, admin, put, send, open, sees, button, titles } = await start();
    await put('chat', { groupBy: ['alertname'], groupWaitSeconds: 600 });
    await Promise.all(
      numbered('pod', 51).map((title) => send(firing(title, { to: 'chat', alertId: 'Pods' }))),
    );
    const status = await CALLS.status(admin, {});
    const storm = { alerts: { ...status.alerts, critical: 200 }, queue: { ...status.queue, ready: 9000 } };
    await page.route(/status$/, (route) => route.fulfill({ body: toWire({ ...status, ...storm }) }));
    await open().then(() => sees('200+ firing'));
    await titles(['Pods: 50 alerts of one group on this page']);
    await sees('The queue holds 9,000 messages');
    await button('Count all').click();
    await sees(/51 firing alerts at \d\d:\d\d/);
  });

  it('reads a month of resolved alerts for a search only once a minute', async () => {
    const { page, open, sees, tick } = await start();
    const asked = [];
    page.on('request', (request) => request.postData()?.includes('resolved') && asked.push(request));
    const answered = page.waitForResponse((response) => asked.includes(response.request()));
    await open('#alerts?search=disk').then(() => answered);
    await sees('No such alert is firing');
    await page.getByText('Loading').waitFor({ state: 'detached' });
    await Promise.all([page.waitForResponse(/status$/), page.clock.fastForward(11_000)]);
    expect(asked.length).toBe(1);
    await page.clock.fastForward(50_000).then(tick);
    await expect.poll(() => asked.length).toBe(2);
  });

  it('takes "Mute anyway" only for the mute that it was ticked for', async () => {
    const { page, admin, open, sees, button, confirm, dialog } = await start();
    await open('#holds').then(() => button('New mute').click());
    await dialog.getByLabel('Matchers').fill('host="new"');
    await page.clock.fastForward(500).then(() => sees(/^This fits no alert/, dialog));
    await dialog.getByLabel('Mute anyway').check();
    await page.clock.pauseAt((await page.evaluate('Date.now()')) + 1000);
    await dialog.getByLabel('Matchers').fill('');
    await confirm('Mute').then(() => sees('Nothing was muted. This mutes every firing', dialog));
    expect(await admin.mutes()).toEqual([]);
  });

  it('does not say that a rule holds nothing while it has no status', async () => {
    const { page, put, open, sees, row } = await start();
    await put('office', { muteDuring: [{ weekdays: ['sunday:saturday'] }] });
    await page.route(/status$/, (route) => route.abort());
    await open('#holds').then(() => sees('not known', row('office')));
    expect(await page.getByText('no notification').count()).toBe(0);
  });

  it("shows users' text as text on each screen, and fits a phone and a thumb", async () => {
    const { page, admin, receiver, put, send, open, go, sees } = await start({ width: 360, height: 700 });
    await put('ops', { name: HOSTILE });
    await admin.mute({ match: { group: 'other' }, until: inAnHour(), reason: HOSTILE });
    receiver.answer = () => ({
      status: 503,
      headers: { 'content-type': 'text/plain' },
      body: 'restarting <b>now</b>',
    });
    await send(
      firing(HOSTILE, { alertId: HOSTILE, body: HOSTILE, labels: { note: HOSTILE } }),
      firing('הדיסק מלא', { to: HOSTILE }),
    );
    const shows = async (...texts) => {
      for (const text of texts) await sees(text);
      expect(await page.locator('body :is(img, script, b)').count()).toBe(0);
      expect(await page.content()).not.toContain('s3cret');
      for (const width of [1280, 360]) {
        await page.setViewportSize({ width, height: 700 });
        expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
      }
      const heights = await page
        .locator(':is(button, .button, nav a):visible')
        .evaluateAll((all) => all.map((one) => one.offsetHeight));
      expect(Math.min(...heights)).toBeGreaterThanOrEqual(44);
    };
    await open().then(() => shows('ops is failing', `Jobs name ${HOSTILE}`, 'הדיסק מלא'));
    const first = page.getByRole('heading', { level: 3 }).first();
    expect(await first.evaluate((title) => getComputedStyle(title).direction)).toBe('rtl');
    expect((await first.boundingBox()).y).toBeLessThan(650);
    await page.getByRole('heading', { name: HOSTILE }).getByRole('link').click();
    await shows('Timeline', /restarting/);
    await go('ops');
    await page.getByText('Settings, without').click();
    await shows(/Last error: HTTP 503.*restarting/, 'next attempt in', '"generic"');
    for (const screen of ['Noise', 'Holds', 'Actions', 'Delivery']) {
      await go(screen);
      await page.getByRole('link', { name: screen }).and(page.locator('[aria-current=page]')).waitFor();
      await shows(HOSTILE);
    }
    await page.setViewportSize({ width: 1280, height: 700 });
    const lines = await page
      .getByRole('link', { name: 'ops', exact: true })
      .evaluate((link) => link.getClientRects().length);
    expect(lines).toBe(1);
    await go(HOSTILE).then(() => shows('nobody has saved it'));
  });
});
