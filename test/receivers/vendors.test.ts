import { describe, expect, it } from 'vitest';
import { parseDestination } from '../../functions/receivers/destination.js';
import { job } from '../support/jobs.js';
import { firing, sender } from './support/send.js';
import { startVendor } from './support/vendors.js';

const MARKUP = '<!channel> @everyone @here <@U1> <https://example.com|click> [click](https://example.com)';

async function request(service, input, changes = {}) {
  const vendor = await startVendor(service);
  expect(await sender({ ...vendor.destination, ...changes })(input)).toMatchObject({ kind: 'delivered' });
  return { ...vendor.requests[0], shown: vendor.shown() };
}

function withMarkup(service) {
  const message = { title: MARKUP, body: MARKUP, link: MARKUP, labels: { [MARKUP]: MARKUP } };
  return request(service, firing(message, { group: MARKUP }));
}

async function outcomeOf(service, answer, url = (own) => own) {
  const vendor = await startVendor(service);
  vendor.answer = () => answer;
  return sender({ ...vendor.destination, url: url(vendor.url) })();
}

describe('Slack', () => {
  it('fits a 200-character title and 3,000 ampersands, after escaping', async () => {
    const { shown } = await request('slack', firing({ title: 't'.repeat(200), body: '&'.repeat(3000) }));
    expect(shown.title).toBe(`[FIRING] ${'t'.repeat(140)}…`);
    expect(shown.body).toBe(`${'&amp;'.repeat(599)}…`);
  });

  it('keeps mentions and link markup as text', async () => {
    const { body, shown } = await withMarkup('slack');
    expect(body).not.toMatch(/[<>]/);
    expect(shown.body).toContain('&lt;!channel&gt; @everyone @here &lt;@U1&gt;');
  });

  it('lets no link end its own markup', async () => {
    const { shown } = await request('slack', firing({ link: 'https://example.com/?a|b><!channel>' }));
    expect(shown.link).toBe('https://example.com/?a%7Cb%3E%3C!channel%3E');
  });

  it.each([
    [400, 'invalid_blocks'],
    [403, 'invalid_token'],
    [404, 'no_service'],
    [404, 'channel_not_found'],
    [410, 'channel_is_archived'],
  ])('reports %i %s in its own words', async (status, body) => {
    const outcome = await outcomeOf('slack', { status, body }, (url) => `${url}/services/T01/B02/abcDEF`);
    expect(outcome).toMatchObject({ kind: 'rejected', failure: { status, detail: body } });
  });
});

describe.each(['discord', 'incidentio'])('%s, which reads Markdown', (service) => {
  it('keeps mentions and link markup as text', async () => {
    const { body, shown } = await withMarkup(service);
    expect(body).not.toMatch(/<[!@h]|@everyone|@here|\]\(/);
    expect(shown.body.replaceAll('\u200b', '')).toBe(`${MARKUP}\n${MARKUP}`);
  });
});

describe.each(['pagerduty', 'incidentio'])('%s, which keeps incidents', (service) => {
  it.each(['e1', '漢'.repeat(300)])('opens and closes one for each eventId (%#)', async (eventId) => {
    const vendor = await startVendor(service);
    const send = sender(vendor.destination);
    const open = new Set();
    const sizes = [];
    for (const [suffix, state] of [
      ['', 'ALERT'],
      ['', 'ALERT'],
      ['b', 'ALERT'],
      ['b', 'INSUFFICIENT_DATA'],
      ['', 'OK'],
      ['b', 'RESOLVED'],
    ]) {
      expect(await send(job(eventId + suffix, state))).toMatchObject({ kind: 'delivered' });
      open[vendor.shown().firing ? 'add' : 'delete'](vendor.shown().key);
      sizes.push(open.size);
    }
    expect(sizes).toEqual([1, 1, 2, 2, 1, 0]);
  });
});

describe('PagerDuty', () => {
  it('needs only a routing key', () => {
    const { url } = parseDestination({ id: 'pager', service: 'pagerduty', routingKey: 'key' });
    expect(url).toBe('https://events.pagerduty.com/v2/enqueue');
  });

  it('sends the severity, the group and the start', async () => {
    const { json } = await request(
      'pagerduty',
      firing({ severity: 'info', startTime: 0 }, { group: 'web-1' }),
    );
    expect(json.payload).toMatchObject({
      severity: 'info',
      source: 'web-1',
      timestamp: '1970-01-01T00:00:00.000Z',
    });
  });

  it('reports the errors that it lists', async () => {
    const body = JSON.stringify({ message: 'Event object is invalid', errors: ['bad severity'] });
    const { failure } = await outcomeOf('pagerduty', { status: 400, body });
    expect(failure.detail).toBe('Event object is invalid: bad severity');
  });
});

describe('incident.io', () => {
  it.each(['abc', 'Bearer abc', ' abc\n'])('sends the token %j as a bearer token', async (token) => {
    expect((await request('incidentio', job(), { token })).headers.authorization).toBe('Bearer abc');
  });

  it('takes the token in the query instead', async () => {
    const sent = await request('incidentio', job(), { token: undefined, queryParams: { token: 'abc' } });
    expect([sent.url, sent.headers.authorization]).toEqual(['/hook?token=abc', undefined]);
  });
});

describe('Discord', () => {
  it("always waits for Discord's verdict", async () => {
    const vendor = await startVendor('discord');
    await sender({ service: 'discord', url: `${vendor.url}?wait=false&thread_id=7` })();
    expect(vendor.requests[0].url).toBe('/hook?thread_id=7&wait=true');
  });

  it('reads a fractional retry_after from the body', async () => {
    const outcome = await outcomeOf('discord', { status: 429, body: '{"retry_after":1.25}' });
    expect(outcome).toMatchObject({ kind: 'throttled', retryAfterSeconds: 1.25 });
  });

  it('shares 6,000 characters between many labels and the body', async () => {
    const labels = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, '<@'.repeat(600)]));
    const { json, shown } = await request('discord', firing({ body: 'x'.repeat(5000), labels }));
    expect(json.embeds[0].fields.at(-1).value).toBe('27 more labels');
    expect(shown.body).toMatch(/^x{1000,}…$/);
  });
});

describe('Teams', () => {
  it('puts all text in TextRuns, which are not read as Markdown', async () => {
    const { json, shown } = await withMarkup('teams');
    const types = json.attachments[0].content.body.flatMap(({ inlines }) => inlines.map(({ type }) => type));
    expect(types).toEqual(['TextRun', 'TextRun', 'TextRun']);
    expect(shown.title).toBe(`[FIRING] ${MARKUP}`);
  });

  it.each([
    ['1', 'delivered'],
    ['Microsoft Teams endpoint returned HTTP error 429 with ContextId tcid=0', 'throttled'],
    [
      'Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 413',
      'rejected',
    ],
  ])("reads the older connector's 200 with %j as %s", async (body, kind) => {
    expect((await outcomeOf('teams', { status: 200, body })).kind).toBe(kind);
  });
});
