import { expect, it } from 'vitest';
import { startVendor } from '../receivers/vendors/index.js';
import { queueEmptied, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const HYPERDX = { format: 'hyperdx' };
const message = {
  eventId: 'ev1',
  title: 'Errors > "10"',
  body: '<!here> see <https://example.com|the log>\n```\nboom\n```',
  hdxLink: 'https://hdx.example.com/search?a=1&b=2',
  state: 'ALERT',
  startTime: 1_798_191_000_000,
  endTime: 1_798_191_300_000,
  alertId: 'al1',
  teamId: 'team1',
  status: 'firing',
  alertType: 'search',
  comparator: '>=',
  threshold: 10,
  value: 0,
  groupKey: 'host:"a"',
  sourceQuery: 'level:error',
  note: 'Call\nAna',
  groupValues: { host: '"a"' },
  tags: ['db', 'eu'],
};

/** Imports one webhook, and sends it a job as HyperDX's main branch makes it. */
async function sentBy(fields, receiver) {
  const { admin, dispatcher } = await startStack();
  const { url, requests } = receiver ?? (await startReceiver());
  const webhook = {
    _id: { $oid: '65f0' },
    team: { $oid: 'team1' },
    name: 'Ops',
    service: 'generic',
    url: `${url}?a=1`,
    __v: 0,
    ...fields,
  };
  const [{ notes }] = await admin.importDestinations([webhook], HYPERDX);
  await dispatcher.dispatch({
    eventId: 'ev1',
    populatedChannel: { type: 'webhook', channel: webhook },
    message,
  });
  await queueEmptied(admin);
  expect(requests).toHaveLength(1);
  return Object.assign(requests[0], { notes });
}

it("gives a generic webhook without a body HyperDX's own, and adds its parameters to the URL's", async () => {
  const { json, url, headers, notes } = await sentBy({
    body: null,
    queryParams: new Map([['a', '2']]),
    headers: { 'X-Key': 'k', 'Idempotency-Key': 'fixed' },
  });
  const { title, body, hdxLink } = message;
  expect(json).toEqual({
    text: `${title} | ${body} | ${hdxLink} | ALERT | 1798191000000 | 1798191300000 | ev1`,
  });
  expect(url).toBe('/hook?a=1&a=2');
  expect(headers).toMatchObject({ 'x-key': 'k', 'idempotency-key': expect.stringMatching(/^[\da-f]{24}$/) });
  expect(notes).toEqual([expect.stringContaining('Idempotency-Key')]);
});

it("fills in main's newer variables, in an incident.io webhook's own body", async () => {
  const texts =
    'startTimeISO endTimeISO alertId teamId groupKey sourceQuery note status alertType comparator thresholdMax var.host tags';
  const body = `{"texts": [${texts.replace(/\S+/g, '"{{$&}}",')} ""], "numbers": [{{threshold}}, {{value}}]}`;
  expect((await sentBy({ service: 'incidentio', body })).json).toEqual({
    texts: [
      ...['2026-12-25T09:30:00.000Z', '2026-12-25T09:35:00.000Z', 'al1', 'team1', 'host:"a"', 'level:error'],
      ...['Call\nAna', 'firing', 'search', '>=', '', '"a"', 'db,eu', ''],
    ],
    numbers: [10, 0],
  });
});

it("gives an incident.io webhook without a body HyperDX's own", async () => {
  const { json, status } = await sentBy({ service: 'incidentio' }, await startVendor('incidentio'));
  expect([status, json]).toMatchObject([
    202,
    {
      status: 'firing',
      deduplication_key: 'ev1',
      description: message.body,
      metadata: { value: '0', tags: 'db,eu' },
    },
  ]);
});

it("keeps a Slack body's mentions and links", async () => {
  const { json, status } = await sentBy({ service: 'slack', body: 'unused' }, await startVendor('slack'));
  expect([status, json.blocks[1].text.text]).toEqual([200, message.body]);
});

it.each([
  ['Alert: {{title}}', undefined, 'Alert: Errors > \\"10\\"', ['not always valid JSON']],
  ['Alert: {{title}}', 'text/plain', 'Alert: Errors > "10"', ['escaped for its Content-Type']],
  ['', undefined, '', []],
])('sends the body %j under the type %s, and says what differs', async (template, type, expected, words) => {
  const { body, headers, notes } = await sentBy({
    body: template,
    headers: type && { 'content-type': type },
  });
  expect([body, headers['content-type']]).toEqual([expected, type ?? 'application/json']);
  expect(notes).toEqual(words.map((text) => expect.stringContaining(text)));
});

it('saves nothing unless all are valid, nor in a dry run, and says what a replacement drops', async () => {
  const { admin } = await startStack();
  const good = { _id: 'a', service: 'generic', url: 'https://hooks.test/hush' };
  const error = await admin
    .importDestinations(
      [good, { ...good, _id: 'b', body: '{{#if}' }, good, { ...good, _id: 'c', url: null }],
      HYPERDX,
    )
    .catch((thrown) => thrown);
  expect(error.message).toMatch(
    /^(?!.*hush)Item 2: .*body.*Item 3: .*used twice.*Item 4: .*url.*Nothing was imported$/,
  );
  await admin.importDestinations([good], { ...HYPERDX, dryRun: true });
  expect(await admin.listDestinations()).toEqual([]);

  await admin.putDestination({
    id: 'a',
    service: 'generic',
    url: good.url,
    rateLimit: { count: 1, perSeconds: 1 },
  });
  expect(await admin.importDestinations([good], HYPERDX)).toEqual([
    { id: 'a', service: 'generic', notes: [expect.stringContaining('drops its rateLimit')] },
  ]);
});
