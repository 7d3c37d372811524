import { existsSync } from 'node:fs';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { serveUi } from '../../infra/ui/server.js';
import { job } from '../support/jobs.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium';
const isSkipped = !existsSync(executablePath) && !process.env.REQUIRE_PROGRAMS;
if (isSkipped)
  process.stderr.write(
    `Skipped the tests of the page: there is no browser at ${executablePath}. CHROMIUM can name one.\n`,
  );

const HOSTILE = `<img src=x onerror="document.title='owned'"></h3><script>alert(1)</script>${'W'.repeat(24)}`;

describe.skipIf(isSkipped)('the page', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser.close());

  async function start(viewport = { width: 1200, height: 800 }) {
    const [stack, receiver] = [await startStack({ retryDelaysSeconds: [600] }), await startReceiver()];
    const ui = await serveUi(stack.admin, 0);
    const page = await browser.newPage({ viewport });
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => /policy|trusted/i.test(message.text()) && errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      ui.stop();
      expect(errors).toEqual([]);
    });
    await page.goto(ui.url);
    const button = (name, within = page) => within.getByRole('button', { name, exact: true });
    return {
      ...stack,
      receiver,
      page,
      ui,
      button,
      addOps: () =>
        stack.admin.putDestination({ id: 'ops', service: 'generic', url: `${receiver.url}/s3cret` }),
      send: (...jobs) =>
        Promise.all(jobs.map((one) => stack.dispatcher.dispatch(one))).then(() => stack.idle()),
      go: (name) => page.getByRole('link', { name, exact: true }).first().click(),
      sees: (text) => page.getByText(text).first().waitFor(),
      confirm: (name) => button(name, page.getByRole('dialog')).click(),
    };
  }

  it('says on each screen when it is empty, and when its server has gone', async () => {
    const { go, sees, ui } = await start();
    await sees('There is no destination yet');
    for (const [screen, words] of [
      ['Alerts', 'No notification'],
      ['Mutes', 'Nothing is muted'],
      ['Sources', 'There is no source yet'],
    ])
      await go(screen).then(() => sees(words));
    ui.stop();
    await sees(/cannot reach "alertpost ui".*may be out of date/);
  });

  it.each([1200, 360])(
    'updates itself, and shows hostile text as text on each screen, %i wide',
    async (width) => {
      const { page, admin, receiver, addOps, send, go, sees } = await start({ width, height: 700 });
      await sees('Nothing needs you');
      await addOps();
      await admin.putSource({ id: 'prometheus', format: 'alertmanager', to: 'ops' });
      await admin.mute({ match: { group: 'other' }, until: Date.now() + 600_000, reason: HOSTILE });
      receiver.answer = () => ({
        status: 503,
        headers: { 'content-type': 'text/plain' },
        body: 'restarting <b>now</b>',
      });
      await send(
        job(HOSTILE, 'ALERT', { group: HOSTILE, message: { title: HOSTILE } }),
        job('e2', 'ALERT', { to: HOSTILE }),
      );
      const shows = async (...texts) => {
        for (const text of texts) await sees(text);
        expect(await page.locator('body :is(img, script, b)').count()).toBe(0);
        expect(await page.content()).not.toContain('s3cret');
        expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
      };
      await shows('ops is failing', `Jobs name ${HOSTILE}`);
      await go(HOSTILE).then(() => shows('nobody has saved it'));
      await page.goBack();
      await go('ops');
      await page.getByText('Settings, without').click();
      await shows(HOSTILE, /Last error: HTTP 503.*restarting/, 'next attempt in', '"generic"');
      await go('Alerts').then(() => shows(HOSTILE, 'CPU high'));
      await go('Mutes').then(() => shows(HOSTILE));
      await go('Sources').then(() => shows('prometheus'));
      expect(await page.title()).toBe('(2) alertpost');
    },
  );

  it('tests, disables, enables, replays and discards, and asks first where that can harm', async () => {
    const { page, admin, receiver, addOps, send, go, sees, button, confirm, idle } = await start();
    await addOps();
    await go('ops');
    await button('Test').click();
    await sees('The test message was delivered');

    await button('Disable').click();
    await button('Cancel').click();
    expect((await admin.health('ops')).status).toBe('healthy');
    await button('Disable').click();
    await confirm('Disable');
    await sees('Disabled ops');
    await send(job('e1'));
    await button('Enable').click();
    await eventually(() => expect(receiver.accepted()).toHaveLength(2));

    receiver.answer = () => 400;
    await button('Test').click();
    await sees('was not delivered: HTTP 400');
    await send(job('e2'), job('e3'), job('e4'));
    await button('Discard', page.getByRole('article').filter({ hasText: 'Event e2 ' })).click();
    await confirm('Discard');
    await sees('Discarded 1 notification.');
    receiver.answer = ({ body }) => (body.includes('"e3"') ? 200 : 400);
    await button('Replay').click();
    await confirm('Replay');
    await sees('Queued 2 parked notifications again');
    await idle();
    await button('Discard all').click();
    await confirm('Discard all');
    await sees('Nothing is waiting, muted or parked');
    expect(receiver.accepted()).toHaveLength(3);
    await page.getByRole('cell', { name: '1 dropped of event e2' }).waitFor();
  });

  it("finds an alert's timeline, mutes it and ends the mute, by keyboard alone", async () => {
    const { page, admin, addOps, send, sees } = await start();
    await addOps();
    await send(job('e1'), job('e1', 'OK'), job('e2', 'ALERT', { alertId: 'a2' }));
    const tabTo = async (locator, text) => {
      const isFocused = () => locator.evaluate((element) => element === element.ownerDocument.activeElement);
      for (let presses = 0; presses < 40 && !(await isFocused()); presses++) await page.keyboard.press('Tab');
      expect(await isFocused()).toBe(true);
      if (text) await page.keyboard.type(text);
      await page.keyboard.press('Enter');
    };
    await tabTo(page.getByRole('link', { name: 'Alerts' }));
    await tabTo(page.getByLabel('Alert id'), 'a1');
    await sees('Alert a1');
    await sees('Resolved');
    expect(await page.getByRole('listitem').allInnerTexts()).toEqual([
      expect.stringMatching(/Firing\s+delivered/),
      expect.stringMatching(/Resolved\s+delivered/),
    ]);
    await tabTo(page.getByRole('button', { name: 'Mute' }));
    await tabTo(page.getByLabel('Label'), 'host');
    await page.getByRole('dialog').getByText('Write the label as name=pattern').waitFor();
    await tabTo(page.getByLabel('Label'), '=web-*');
    await sees('Muted alertId=a1');
    const [{ match, until, createdAt }] = await admin.mutes();
    expect([match, Math.round((until - createdAt) / 60_000)]).toEqual([
      { alertId: 'a1', labels: { host: 'web-*' } },
      60,
    ]);

    await tabTo(page.getByRole('link', { name: 'Mutes' }));
    await tabTo(page.getByRole('button', { name: 'Unmute' }));
    await tabTo(page.getByRole('dialog').getByRole('button', { name: 'Unmute' }));
    await sees('Nothing is muted');

    await tabTo(page.getByRole('button', { name: 'Mute' }));
    await tabTo(page.getByLabel('Destination'));
    await sees('Say what to mute');
    await tabTo(page.getByLabel('mute every firing'), ' ');
    await sees('Muted every firing for all destinations');

    await tabTo(page.getByRole('button', { name: 'Mute', exact: true }));
    await tabTo(page.getByLabel('Matchers'), 'team=~"db|infra", env!=dev');
    await sees('Muted team=~"db|infra", env!=dev for all destinations');
  });

  it('shows a long backlog a page at a time', async () => {
    const { page, send, go, button } = await start();
    await send(...Array.from({ length: 30 }, (_, index) => job(`e${index}`)));
    await go('ops');
    const shows = (count) =>
      eventually(async () => expect(await page.getByRole('article').count()).toBe(count));
    await shows(25);
    await button('Next').click();
    await shows(5);
    await button('Previous').click();
    await shows(25);
  });
});
