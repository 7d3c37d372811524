import { expect, it } from 'vitest';
import { InlineNotificationDispatcher } from '../../functions/in-process.js';
import { startVendor, VENDORS } from '../receivers/vendors/index.js';
import { job } from '../support/jobs.js';

async function start(name, fields) {
  const vendor = await startVendor(name);
  const destinations = [{ id: 'ops', ...vendor.destination, ...fields }];
  return {
    vendor,
    dispatcher: new InlineNotificationDispatcher({ destinations, allowedHosts: ['127.0.0.1'] }),
  };
}

it.each(Object.keys(VENDORS).filter((name) => name !== 'sns'))('delivers to %s in process', async (name) => {
  const { vendor, dispatcher } = await start(name);
  for (const state of ['ALERT', 'OK']) {
    await dispatcher.dispatch(job('e1', state));
    expect(vendor.shown().firing).toBe(state === 'ALERT');
  }
});

it('refuses an sns destination', () => {
  const destinations = [{ id: 'mail', service: 'sns', ...VENDORS.sns().fields }];
  expect(() => new InlineNotificationDispatcher({ destinations })).toThrow('sns needs the deployed stack');
});

it.each(
  Object.entries({ holdResolveSeconds: 60, sendResolved: false, muteDuring: [{}], activeDuring: [{}] }),
)('refuses %s, which it would ignore', (option, value) => {
  const destinations = [{ id: 'ops', service: 'none', [option]: value }];
  expect(() => new InlineNotificationDispatcher({ destinations })).toThrow(
    `${option}: needs the deployed stack`,
  );
});

it('keeps one Slack message for each incident, and pings once for it', async () => {
  const { vendor, dispatcher } = await start('slackBot', { mention: ['<!here>'] });
  for (const state of ['ALERT', 'ALERT', 'OK', 'ALERT']) await dispatcher.dispatch(job('e1', state));
  expect(vendor.requests.map(({ url, body }) => [url.split('.').at(-1), body.includes('<!here>')])).toEqual([
    ['postMessage', true],
    ['update', false],
    ['update', false],
    ['postMessage', false],
    ['postMessage', true],
  ]);
});

it('tries the plain form of what a chat refuses', async () => {
  const { vendor, dispatcher } = await start('discord');
  vendor.answer = (request) => (request.json.embeds ? 400 : vendor.model.answer(request));
  await dispatcher.dispatch(job());
  expect(vendor.model.messages).toMatchObject([{ content: '[FIRING] CPU high\n97% for 5 min' }]);
});

it('posts a new message at its last attempt, if every edit fails', async () => {
  const { vendor, dispatcher } = await start('slackBot');
  await dispatcher.dispatch(job('e1', 'ALERT'));
  vendor.answer = (request) => (request.url.endsWith('update') ? 503 : vendor.model.answer(request));
  await dispatcher.dispatch(job('e1', 'OK'));
  expect(vendor.model.messages.at(-1).text).toMatch(/^\[RESOLVED]/);
});

it('posts no second message for a repeat whose edits fail', async () => {
  const { vendor, dispatcher } = await start('slackBot');
  await dispatcher.dispatch(job('e1', 'ALERT'));
  vendor.answer = (request) => (request.url.endsWith('update') ? 503 : vendor.model.answer(request));
  await expect(dispatcher.dispatch(job('e1', 'ALERT'))).rejects.toThrow('503');
  expect(vendor.model.messages).toHaveLength(1);
});
