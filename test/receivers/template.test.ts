import fc from 'fast-check';
import { expect, it } from 'vitest';
import { job } from '../support/jobs.js';
import { startReceiver } from '../support/receiver.js';
import { firing, sender } from './support/send.js';

async function start(definition) {
  const receiver = await startReceiver();
  const send = sender({ url: receiver.url, ...definition });
  return async (input, changes) => {
    expect(await send(input, changes?.(receiver.url))).toMatchObject({ kind: 'delivered' });
    return receiver.requests.at(-1);
  };
}

it('sends the documented body when there is no template', async () => {
  const message = { hdxLink: 'https://example.com/a', labels: { host: 'web-1' }, startTime: 1, endTime: 2 };
  const { json, headers } = await (await start())(firing(message, { group: 'g', teamId: 't1' }));
  expect(json).toEqual({
    notificationId: headers['idempotency-key'],
    eventId: 'e1',
    alertId: 'a1',
    group: 'g',
    state: 'ALERT',
    title: 'CPU high',
    body: '97% for 5 min',
    link: 'https://example.com/a',
    startTime: 1,
    endTime: 2,
    severity: 'critical',
    labels: { host: 'web-1' },
    text: '[FIRING] CPU high',
  });
});

it("fills in HyperDX's variables, without HTML escaping", async () => {
  const send = await start({
    body: '{"text": "{{title}} | {{body}} | {{link}} | {{state}} | {{eventId}}", "at": [{{startTime}}, {{endTime}}]}',
  });
  const { json } = await send(
    firing({ title: '<a> & b', link: 'https://x.test/?a=1', startTime: 1, endTime: 2 }),
  );
  expect(json).toEqual({ text: '<a> & b | 97% for 5 min | https://x.test/?a=1 | ALERT | e1', at: [1, 2] });
});

it.each([
  '"{{#if (eq state "ALERT")}}open{{else}}close{{/if}}"',
  '"{{#eq state "ALERT"}}open{{else}}close{{/eq}}"',
])('chooses by state with %s', async (body) => {
  const send = await start({ body });
  expect([(await send(job())).json, (await send(job('e1', 'RESOLVED'))).json]).toEqual(['open', 'close']);
});

it('gives back any text, in any variable, after one JSON parse', async () => {
  const send = await start({
    body: '["{{title}}", "{{body}}", "{{link}}", "{{eventId}}", "{{group}}"{{#each labels}}, "{{@key}}", "{{this}}"{{/each}}]',
  });
  const unit = fc.oneof(fc.constantFrom(...'"\\\n\ud83d', '{{title}}'), fc.string({ unit: 'binary' }));
  const property = fc.asyncProperty(fc.string({ unit }), async (rest) => {
    const text = `x${rest}`;
    const message = { title: text, body: text, link: text, labels: { [text]: text } };
    expect((await send(job(text, 'ALERT', { group: text, message }))).json).toEqual(Array(7).fill(text));
  });
  await fc.assert(property, { seed: 5, numRuns: 50 });
});

it('encodes text for a form when the content type is one', async () => {
  const type = 'application/x-www-form-urlencoded';
  const send = await start({ headers: { 'Content-Type': type }, body: 'to=1&text={{title}}' });
  const { body, headers } = await send(firing({ title: 'a&to=2 "😀"' }));
  expect(headers['content-type']).toBe(type);
  expect(Object.fromEntries(new URLSearchParams(body))).toEqual({ to: '1', text: 'a&to=2 "😀"' });
});

it('shows nothing for a missing or inherited property', async () => {
  const send = await start({ body: '"{{nothing}}{{labels.host}}{{title.constructor.name}}"' });
  expect((await send(job())).json).toBe('');
});

it('rejects a job for which the template gives invalid JSON, and sends nothing', async () => {
  const { url, requests } = await startReceiver();
  const send = sender({ url, body: '{"n": {{#if labels.n}}{{labels.n}}{{else}}0{{/if}} }' });
  expect(await send(firing({ labels: { n: 'many' } }))).toMatchObject({
    kind: 'rejected',
    failure: { code: 'bad_template' },
  });
  expect(requests).toEqual([]);
});

it("adds headers and parameters, and leaves the URL's own as they are spelled", async () => {
  const send = await start({ headers: { 'User-Agent': 'mine', 'X-Key': 'k' }, queryParams: { b: 'x&y' } });
  const { url, headers } = await send(job(), (own) => ({ url: `${own}?sp=%2Fa~b%20c&flag&b=old` }));
  expect(url).toBe('/hook?sp=%2Fa~b%20c&flag&b=x%26y');
  expect(headers).toMatchObject({ 'user-agent': 'mine', 'x-key': 'k', 'content-type': 'application/json' });
});

it.each([
  ['me:p%40ss', 'me:p@ss'],
  ['me:100%sure', 'me:100%sure'],
])("sends a URL's %s as basic authentication", async (written, meant) => {
  const { headers } = await (await start())(job(), (own) => ({ url: own.replace('//', `//${written}@`) }));
  expect(headers.authorization).toBe(`Basic ${btoa(meant)}`);
});
