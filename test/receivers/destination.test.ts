import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import { checkDestination, parseDestination } from '../../functions/receivers/destination.js';
import { redactDestination } from '../../functions/receivers/redact.js';

const url = 'https://hooks.test/hush';
const base = { id: 'ops', service: 'generic', url };
const mail = {
  service: 'email',
  url: undefined,
  host: 'mail.test',
  from: 'a@example.com',
  to: ['b@example.com'],
};

it.each([
  ['id: ', { id: 'two hush words' }],
  ['service: ', { service: 'hush' }],
  ['url: is required', { url: undefined }],
  ['url: ', { url: 'hooks.test/hush' }],
  ['url: ', { url: 'ftp://hooks.test/hush' }],
  ['url: ', { url: 'https://hooks.test/hush hush' }],
  ['url: ', { url: 'https://hooks.test:99999/hush' }],
  ['url: ', { url: `${url}${'h'.repeat(5000)}` }],
  ...['#hush', '12#hush', 'a#hush', 'a@b#hush', '/hush', '?hush', 'a/hush'].map((password) => [
    'url: a #, /, ? or \\ in the password',
    { url: `https://hush:${password}@hooks.test/` },
  ]),
  ['url: a #, /, ? or \\ in the password', { url: 'https://hush#hush@hooks.test/' }],
  ...[
    `${'{{#a}}'.repeat(4000)}${'{{/a}}'.repeat(4000)}`,
    `{{a "}}" ${'(a '.repeat(4000)}${')'.repeat(4000)}}}`,
    `{{#if a}}${'{{else if a}}'.repeat(4000)}{{/if}}`,
    '{{a}}'.repeat(1334),
  ].map((body) => ['body: the template has more than 4,000 tokens', { body }]),
  ['routingKey: expected the 32 characters', { service: 'pagerduty', url: undefined, routingKey: 'hush' }],
  [
    'routingKey: expected the 32 characters',
    { service: 'pagerduty', url: 'https://events.eu.pagerduty.com/v2/enqueue', routingKey: 'hush'.repeat(9) },
  ],
  ['headers: ', { headers: 'Authorization: hush' }],
  ['headers: ', { headers: { 'Authorization: Bearer hush': '' } }],
  ['headers: ', { headers: { 'Content-Length': 'hush' } }],
  ['headers: ', { headers: { 'Idempotency-Key': 'hush' } }],
  ['headers.X-Key: ', { headers: { 'X-Key': 'hush\r\nX-Other: 1' } }],
  ['headers.X-Key: ', { headers: { 'X-Key': 'hush漢' } }],
  ['queryParams.key: ', { queryParams: { key: ['hush'] } }],
  ['body: the template does not compile (on line 2)', { body: '{"key": "hush",\n"a": "{{title"}' }],
  ['body: the template does not compile', { body: '{"key": "hush"{{#if title}} }' }],
  ['body: the template does not compile', { body: '"{{> hush}}"' }],
  ['body: the template does not compile (Missing helper: "upper")', { body: '"hush {{upper title}}"' }],
  ['body: the template does not compile', { body: '"hush {{log title}}"' }],
  ['body: the template gives invalid JSON', { body: '{"key": "hush", "a": {{title}} }' }],
  ['body: the template gives invalid JSON', { body: '{{#eq state "ALERT"}}"hush"{{/eq}}' }],
  ['body: the template gives invalid JSON', { body: '[{{#each labels}}"hush"{{/each}}]' }],
  ['signingSecret: ', { signingSecret: 'hush' }],
  ['signingSecret: ', { signingSecret: `whsec_${'hush'.repeat(7)}` }],
  ['signingSecret: ', { signingSecret: `whsec_${'hush'.repeat(22)}` }],
  ['ca: ', { ca: '-----BEGIN CERTIFICATE-----\nhush\n-----END CERTIFICATE-----' }],
  ['routingKey: is required', { service: 'pagerduty' }],
  ['routingKey: ', { service: 'pagerduty', routingKey: 'hush hush' }],
  ['token: ', { service: 'incidentio', token: 'hush\nhush' }],
  ['method: ', { method: 'GET' }],
  ['url: is required, or else token', { service: 'slack', url: undefined }],
  ['channel: is required with token', { service: 'slack', token: 'hush' }],
  ['mention.0: expected a mention such as <@U123>', { service: 'slack', mention: ['@hush'] }],
  ['chatId: ', { service: 'telegram', token: 'hush', chatId: 'hush' }],
  ['token: ', { service: 'telegram', token: 'hush/../', chatId: 1 }],
  ['apiKey: is required', { service: 'jsm' }],
  ['topicArn: ', { service: 'sns', url: undefined, topicArn: 'hush' }],
  ['format: cannot be used with body', { format: 'alertmanager', body: '"hush"' }],
  ['format: expected alertmanager', { format: 'hush' }],
  ['host: expected a host name or address, without a port', { ...mail, host: 'hush.test:587' }],
  ['port: ', { ...mail, port: 0 }],
  ['password: is required with user', { ...mail, user: 'hush' }],
  ['user: is required with password', { ...mail, password: 'hush' }],
  ['password: ', { ...mail, user: 'ana', password: 'hush\r\nhush' }],
  ['from: expected one address', { ...mail, from: 'Hush\r\nBcc: x <a@example.com>' }],
  ['to: ', { ...mail, to: [] }],
  ['to.0: expected one address', { ...mail, to: ['hush@example.com, Ana <ana@example.com>'] }],
  ['"mention"', { mention: ['hush'] }],
  ['"routingKey"', { routingKey: 'hush' }],
  ['"body"', { service: 'slack', body: '"hush"' }],
])('refuses with "%s", and quotes no secret (%#)', async (words, changes) => {
  const error = await checkDestination(JSON.parse(JSON.stringify({ ...base, ...changes }))).catch(
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code: 'invalid_destination', message: expect.stringContaining(words) });
  expect(inspect(error)).not.toContain('hush');
});

it.each([` ${url}\r\n`, `<${url}>`, `"${url}"`, `'${url}'`])('takes a URL pasted as %j', async (pasted) => {
  expect(await checkDestination({ ...base, service: ' Slack', url: pasted })).toEqual({
    ...base,
    service: 'slack',
  });
});

it('asks for no JSON under another content type', async () => {
  const destination = { ...base, headers: { 'content-type': 'text/plain' }, body: '{{state}}: {{title}}' };
  expect(await checkDestination(destination)).toEqual(destination);
});

it.each(['https://a:b%23c@hooks.test/', 'https://hooks.test:8443/a@b?c=d@e#f@g', 'http://[::1]:80/a@b'])(
  'takes the URL %s',
  async (given) => {
    expect((await checkDestination({ ...base, url: given })).url).toBe(given);
  },
);

it.each(['ana:12#34', 'ana:12/34', 'ana:12?34', 'ana:a@hush/b', 'hush/b'])(
  'lists nothing of a stored URL whose host may be a piece of %s',
  (credentials) => {
    expect(redactDestination({ ...base, url: `https://${credentials}@hooks.test/` }).url).toBe('[redacted]');
  },
);

it("opens a stored PagerDuty key of any length, and saves one for another vendor's host", async () => {
  const pager = { id: 'pager', service: 'pagerduty', routingKey: 'short' };
  expect(parseDestination(pager)).toMatchObject(pager);
  expect(await checkDestination({ ...pager, url })).toMatchObject(pager);
});
