import { expect, it } from 'vitest';
import { job } from '../support/jobs.js';
import { eventually } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';
import { connected } from './run.js';

const lines = (jobs) => jobs.map((one) => JSON.stringify(one)).join('\n');

it('sends a firing and its resolve from flags as one event', async () => {
  const receiver = await startReceiver();
  const { admin, json } = await connected();
  const body = '{"state": "{{state}}", "title": "{{title}}"}';
  await admin.putDestination({ id: 'ops', service: 'generic', url: receiver.url, body });
  const firing = await json('send --to ops --alert cpu --title High --label host=web-1');
  const resolve = await json('send --to ops --alert cpu --title -Value --state ok');
  expect(resolve.notifications[0].eventId).toBe(firing.notifications[0].eventId);
  await eventually(() =>
    expect(receiver.requests.map((request) => request.json)).toEqual([
      { state: 'ALERT', title: 'High' },
      { state: 'OK', title: '-Value' },
    ]),
  );
  expect(receiver.requests[0].headers['idempotency-key']).toBe(firing.notifications[0].notificationId);
});

it('shows progress on long standard input', async () => {
  const { run } = await connected();
  const input = lines(Array.from({ length: 501 }, (_, index) => job(`e${index % 10}`)));
  expect(await run('send', input)).toEqual({
    code: 0,
    stdout: 'Queued 501 notifications.\n',
    stderr: '500 of 501\n501 of 501\n',
  });
});

it('names every bad line by number, and sends nothing', async () => {
  const text = `${lines([job(), job('e2', 'ON_FIRE')])}\n\n${lines([job(''), job('e4', 'OK', { message: { endTime: 'tomorrow' } }), job()])}`;
  const { run, admin } = await connected({ files: { 'jobs.jsonl': text } });
  const { code, stdout, stderr } = await run('send jobs.jsonl');
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(
    /jobs.jsonl, line 2: .*message\.state.*line 4: .*eventId.*line 5: .*endTime.*Nothing was sent\n$/,
  );
  expect(await admin.queueDepth()).toEqual({ ready: 0, inFlight: 0, deadLetters: 0 });
  expect(await admin.history('a1')).toEqual([]);
});
