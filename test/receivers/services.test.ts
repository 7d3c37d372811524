import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import * as services from '../../functions/receivers/services/index.js';
import { job } from '../support/jobs.js';
import { startReceiver } from '../support/receiver.js';
import { firing, sender } from './support/send.js';
import { startVendor, VENDORS } from './support/vendors.js';

const LINK = 'https://app.example.com/alerts?id=1&from=2';
const FAMILY = '👨‍👩‍👧';
const STATUSES = {
  delivered: [200, 201, 202, 204],
  retryable: [408, 425, 500, 502, 503, 504],
  throttled: [429],
  rejected: [301, 302, 307, 308, 400, 401, 403, 404, 410, 413, 422],
};

const awkward = fc.constantFrom(...'&<>"\\\n \0漢😀\ud83d', '&amp;', '<@', '](', '@here', FAMILY);
const piece = fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 6 }));
const anyText = (longest) =>
  fc
    .tuple(fc.array(piece, { maxLength: 4 }), fc.oneof(fc.nat(3), fc.nat(300), fc.nat(longest)))
    .map(([pieces, times]) => pieces.join('').repeat(times).slice(0, longest));
const anyJob = fc
  .record({
    eventId: anyText(400).map((text) => text || 'e'),
    state: fc.constantFrom('ALERT', 'OK', 'INSUFFICIENT_DATA'),
    group: anyText(400),
    message: fc.record({
      title: anyText(5000),
      body: anyText(100_000),
      link: fc.oneof(
        anyText(100),
        anyText(2500).map((text) => `${LINK}${text}`),
      ),
      labels: fc.dictionary(anyText(80), anyText(200), { maxKeys: 40, size: 'medium' }),
      startTime: fc.maxSafeNat().map((time) => time % 8.64e15),
    }),
  })
  .map(({ eventId, state, ...rest }) => job(eventId, state, rest));

it('has a receiver to test against for every service', () => {
  expect(Object.keys(VENDORS).sort()).toEqual(Object.keys(services).sort());
});

describe.each(Object.keys(VENDORS))('%s', (service) => {
  async function start(changes = () => ({})) {
    const vendor = await startVendor(service);
    const send = sender({ ...vendor.destination, ...changes(vendor) });
    const deliver = async (input) => {
      expect(await send(input)).toEqual({ kind: 'delivered', status: VENDORS[service].success.status });
      return vendor.shown();
    };
    return { vendor, send, deliver };
  }

  it('shows the state, title, body, link and labels', async () => {
    const { vendor, deliver } = await start();
    const message = { link: LINK, labels: { region: 'eu-west-1' } };
    const seen = { title: expect.stringContaining('CPU high'), body: '97% for 5 min', link: LINK };
    expect(await deliver(job('e1', 'ALERT', { message }))).toMatchObject({ ...seen, firing: true });
    expect(await deliver(job('e1', 'OK', { message }))).toMatchObject({ ...seen, firing: false });
    expect(await deliver(job('e1', 'INSUFFICIENT_DATA', { message }))).toMatchObject({ firing: false });
    expect(vendor.requests[0].body).toMatch(/region.*eu-west-1/);
  });

  it('follows the table of statuses, with one request for each empty answer', async () => {
    const { vendor, send } = await start();
    for (const [kind, statuses] of Object.entries(STATUSES)) {
      for (const status of statuses) {
        vendor.answer = () => status;
        const outcome = await send();
        expect([outcome.kind, outcome.status ?? outcome.failure.status]).toEqual([kind, status]);
      }
    }
    expect(vendor.requests).toHaveLength(Object.values(STATUSES).flat().length);
  });

  it('explains a 301, and sends nothing to the new location', async () => {
    const { vendor, send } = await start();
    const moved = await startReceiver();
    vendor.answer = () => ({ status: 301, headers: { location: moved.url } });
    const { failure } = await send();
    expect(failure).toMatchObject({ code: 'redirect', message: expect.stringContaining('never followed') });
    expect(moved.requests).toEqual([]);
  });

  it("keeps the receiver's reason and no secret that it echoes", async () => {
    const { vendor, send } = await start(({ url }) => ({
      url: `${url}/path-word?sig=query%2Fword`,
      headers: { 'X-Key': 'header-word' },
      queryParams: { key: 'parameter word' },
    }));
    const echoes = [
      ({ url }) => url,
      ({ url }) => decodeURIComponent(url).toUpperCase(),
      ({ url }) => encodeURIComponent(url),
      ({ headers }) => `${headers['x-key']} ${headers.authorization}`,
      ({ headers }) => `${'x '.repeat(68)}${headers['x-key']}`,
      ({ json }) => `${json.routing_key}`,
    ];
    for (const echo of echoes) {
      for (const wrap of [(text) => text, (message) => JSON.stringify({ error: { message } })]) {
        vendor.answer = (request) => ({ status: 400, body: wrap(`invalid_blocks: ${echo(request)}`) });
        const outcome = await send();
        expect(outcome.failure.detail).toMatch(/^invalid_blocks/);
        expect(JSON.stringify(outcome)).not.toMatch(/word|header-|Routing0/i);
      }
    }
  });

  it('makes a valid request, within the limits, of any job', async () => {
    const { deliver } = await start();
    const property = fc.asyncProperty(anyJob, async (input) => {
      expect((await deliver(input)).firing).toBe(input.message.state === 'ALERT');
    });
    await fc.assert(property, { seed: 5, numRuns: 100, endOnFailure: true });
  });

  it('gives back quotes, backslashes and newlines after one JSON parse', async () => {
    const { deliver } = await start();
    const shown = await deliver(firing({ title: 'a "b" C:\\d', body: '"one"\n\\two\\n\r\n\tthree' }));
    expect(shown.title).toContain('a "b" C:\\d');
    expect(shown.body).toBe('"one"\n\\two\\n\r\n\tthree');
  });

  // A generic webhook documents no limit, so nothing is cut for it.
  if (service === 'generic') return;

  it('shortens a 100 KB body, and keeps the title, state and link', async () => {
    const { deliver } = await start();
    expect(await deliver(firing({ body: 'x'.repeat(100 * 1024), link: LINK }))).toMatchObject({
      title: expect.stringContaining('CPU high'),
      body: expect.stringMatching(/^x{2000,}…$/),
      link: LINK,
      firing: true,
    });
  });

  it.each(['😀', FAMILY, '漢', '&amp;'])('cuts a run of %s between whole ones', async (unit) => {
    const { deliver } = await start();
    const sent = service === 'slack' ? unit.replace('&', '&amp;') : unit;
    for (const offset of [0, 1, 2, 3, 4]) {
      const text = (bytes) => 'x'.repeat(offset) + unit.repeat(bytes / Buffer.byteLength(unit));
      const { title, body } = await deliver(firing({ title: text(6000), body: text(70_000) }));
      for (const cut of [title.replace('[FIRING] ', ''), body]) {
        expect(cut).toContain(sent);
        expect(cut.replaceAll(sent, '')).toBe(`${'x'.repeat(offset)}…`);
      }
    }
  });

  it('puts a link that cannot be a button in the text', async () => {
    const { deliver } = await start();
    const shown = await deliver(firing({ link: '/alerts/1' }));
    expect(shown).toMatchObject({ link: undefined, body: '97% for 5 min\n/alerts/1' });
  });
});
