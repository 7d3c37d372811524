import { existsSync } from 'node:fs';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { readStackConfig } from '../../functions/contract/stack/environment.js';
import { AlertpostAdmin } from '../../functions/index.js';
import { Table } from '../../functions/store/dynamo/table.js';
import { localClients } from '../../infra/local/clients.js';
import { serveUi } from '../../infra/ui/server.js';
import { job } from '../support/jobs.js';
import { startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium';
const isSkipped = !existsSync(executablePath) && !process.env.REQUIRE_PROGRAMS;
if (isSkipped)
  process.stderr.write(
    `Skipped the tests of the page: there is no browser at ${executablePath}. CHROMIUM can name one.\n`,
  );

let browser: Browser;

export function describeInBrowser(name, tests) {
  describe.skipIf(isSkipped)(name, { tags: 'slow' }, () => {
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath });
    });
    afterAll(() => browser.close());
    tests();
  });
}

/** A job whose event and title are `title`. */
export const firing = (title, { to, alertId = 'a1', teamId, ...message } = {}) =>
  job(title, message.state, { to, alertId, teamId, message: { title, ...message } });

/** A stack with the destination `ops`, and a browser whose clock the test can move. `aws.before` runs ahead of each read for the page. */
export async function start(viewport = { width: 1280, height: 800 }) {
  const [stack, receiver] = [await startStack({ retryDelaysSeconds: [600] }), await startReceiver()];
  const [clients, aws] = [localClients(stack.env), { before: async () => {} }];
  clients.dynamodb.middlewareStack.add((next) => (args) => aws.before().then(() => next(args)));
  const ui = await serveUi(new AlertpostAdmin({ ...readStackConfig(stack.env), ...clients }), 0);
  const page = await browser.newPage({ viewport, timezoneId: 'UTC' });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => /policy|trusted/i.test(message.text()) && errors.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    ui.stop();
    expect(errors).toEqual([]);
  });
  await page.clock.install();
  const put = (id, fields) =>
    stack.admin.putDestination({ id, service: 'generic', url: `${receiver.url}/s3cret/${id}`, ...fields });
  await put('ops');
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const dialog = page.getByRole('dialog');
  return {
    ...stack,
    receiver,
    page,
    ui,
    aws,
    health: new Table(clients.dynamodb, readStackConfig(stack.env).healthTable),
    put,
    button,
    dialog,
    send: (...jobs) =>
      Promise.all(jobs.map((one) => stack.dispatcher.dispatch(one))).then(() => stack.idle()),
    open: (hash = '') => page.goto(ui.url + hash),
    go: (name) => page.getByRole('link', { name, exact: true }).first().click(),
    sees: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    confirm: (name) => button(name, dialog).click(),
    /** Goes on to the page's next refresh. */
    tick: () => page.clock.fastForward(4000),
    card: (title) => page.getByRole('article').filter({ hasText: title }),
    row: (text) => page.getByRole('row').filter({ hasText: text }),
    titles: (expected) =>
      expect
        .poll(() => page.getByRole('heading', { level: 3 }).allInnerTexts(), { timeout: 20_000 })
        .toEqual(expected),
    async search(text) {
      await page.getByRole('searchbox').fill(text);
      await page.keyboard.press('Enter');
    },
  };
}
