import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { causeOf } from '../../functions/policy/destination/cause.js';
import { checkDestination, receiverOf, SERVICES } from '../../functions/receivers/destination.js';
import { redactDestination } from '../../functions/receivers/redact.js';
import { job } from '../support/jobs.js';
import { startReceiver } from '../support/receiver.js';
import { anyJob, FAMILY, LINK } from './support/any-job.js';
import { createAuthority } from './support/certificates.js';
import { firing, sender } from './support/send.js';
import { formatted } from './vendors/contract.js';
import { startVendor, VENDORS } from './vendors/index.js';

const STATUSES = {
  delivered: [200, 201, 202],
  retryable: [408, 425, 500, 502, 503, 504],
  throttled: [429],
  rejected: [301, 302, 307, 308, 400, 401, 403, 404, 410, 413, 422],
};
const RUNS = {
  seed: Number(process.env.SEED ?? 5),
  numRuns: Number(process.env.RUNS ?? 100),
  endOnFailure: true,
};
const MARKUP =
  '<!channel> <@U1> <@&1> <users/all> <at>a</at> <img src=x> [click](https://example.com) <https://example.com|click>';
const TYPED = [
  '*/5 * * * *',
  '__init__ and _private_',
  '~5 to ~9',
  'a || b || c',
  '\\\\host\\*',
  'arn:aws:sns:eu',
  '# one',
];
/** They share a title and a group, and their names are as long as Kubernetes makes them. */
const pods = (labelsOf) =>
  Array.from({ length: 30 }, (_, n) => {
    const group = 'instance=10.20.30.40:8080, cluster=production-eu, namespace=checkout';
    const shared = Object.fromEntries(group.split(', ').map((pair) => pair.split('=')));
    const labels = { alertname: 'KubePodCrashLooping', ...shared, job: 'kube-state-metrics', ...labelsOf(n) };
    return job(`e${n}`, 'ALERT', {
      group,
      message: { title: 'KubePodCrashLooping: Pod is crash looping.', labels },
    });
  });
const named = (n) => ({ container: 'api', pod: `checkout-api-7d9f8c6b5-x${n}z` });
const crowded = (n) => ({
  ...Object.fromEntries([...'abcdefghij'].map((name) => [name, name.repeat(120)])),
  z: `x${n}z`,
});
const visible = (text) => text.replaceAll('\u200b', '').replaceAll('＜', '<').replaceAll('＞', '>');

it('has a model to test against for every service that speaks HTTP', () => {
  expect(new Set(Object.values(VENDORS).map((model) => model().service))).toEqual(
    new Set(SERVICES.filter((name) => !['route', 'none', 'email'].includes(name))),
  );
});

describe.each(Object.keys(VENDORS))('%s', (name) => {
  const { service, mention, colour, errors } = VENDORS[name]();
  const { secrets } = receiverOf({ service });

  async function start(changes = () => ({})) {
    const vendor = await startVendor(name);
    const send = sender({ ...vendor.destination, ...changes(vendor) });
    /** Gives all the requests that it took, as one text. */
    const sent = async (...args) => {
      vendor.requests.length = 0;
      expect(await send(...args)).toMatchObject({ kind: 'delivered' });
      return vendor.requests
        .map(({ body }) => (service === 'sns' ? decodeURIComponent(body) : body))
        .join('\n');
    };
    return { vendor, send, sent, deliver: (input) => sent(input).then(vendor.shown) };
  }

  it('shows the state, title, body, link and labels', async () => {
    const { vendor, deliver } = await start();
    const message = { link: LINK, labels: { region: 'eu-west-9' } };
    const title = expect.stringContaining('CPU high');
    const seen = { title, body: '97% for 5 min', link: LINK };
    expect(await deliver(job('e1', 'ALERT', { message }))).toMatchObject({ ...seen, firing: true });
    expect(vendor.requests[0].body).toMatch(/region.*eu-west-9/);
    // Jira's close has only a note.
    expect(await deliver(job('e1', 'OK', { message }))).toMatchObject({
      ...(name === 'jsm' ? { title } : seen),
      firing: false,
    });
    expect(await deliver(job('e1', 'INSUFFICIENT_DATA', { message }))).toMatchObject({ firing: false });
  });

  it('follows the table of statuses, with one request for each answer', async () => {
    const { vendor, send } = await start();
    let count = 0;
    for (const [kind, statuses] of Object.entries(STATUSES)) {
      for (const status of statuses) {
        vendor.answer = (request) => (status < 300 ? { ...vendor.model.answer(request), status } : status);
        const outcome = await send(job(`e${count++}`));
        expect([outcome.kind, outcome.failure?.status ?? status]).toEqual([kind, status]);
      }
    }
    expect(vendor.requests).toHaveLength(count);
  });

  it.runIf(errors)("knows whose fault each of the vendor's errors is", async () => {
    const { vendor, send } = await start();
    const found = [];
    for (const [, answer] of errors) {
      vendor.answer = () => answer;
      found.push([causeOf((await send()).failure), answer]);
    }
    expect(found).toEqual(errors);
  });

  it('sends nothing to the new location of a 301', async () => {
    const { vendor, send } = await start();
    const moved = await startReceiver();
    vendor.answer = () => ({ status: 301, headers: { location: moved.url } });
    expect((await send()).failure.code).toBe('redirect');
    expect(moved.requests).toEqual([]);
  });

  it('makes a valid request, within the limits, of any job', async () => {
    const { deliver, sent } = await start(() => mention && { mention, mentionFrom: 'info' });
    const property = fc.asyncProperty(anyJob, async (input) => {
      expect((await deliver(input)).firing).toBe(input.message.state === 'ALERT');
      if (mention) await sent({ ...input, eventId: `plain ${input.eventId}` }, {}, { isPlain: true });
    });
    await fc.assert(property, RUNS);
  });

  it('gives back quotes, backslashes and newlines', async () => {
    const { deliver } = await start();
    const shown = await deliver(firing({ title: 'a "b" C:\\d', body: '"one"\n\\two\\n\r\n\tthree' }));
    expect(shown.title).toContain('a "b" C:\\d');
    expect(shown.body).toBe('"one"\n\\two\\n\r\n\tthree');
  });

  it.runIf(secrets.url)(
    "keeps the receiver's reason, and lets out no field that it calls secret",
    async () => {
      const { cert, key, ca } = (({ issue, ...rest }) => ({ ...issue('client'), ...rest }))(
        createAuthority(),
      );
      const values = {
        headers: { 'X-Key': 'header-word' },
        queryParams: { key: 'parameter word' },
        clientCertificate: cert,
        clientKey: key,
        ca,
        body: '"key0template0word"',
        signingSecret: `whsec_${randomBytes(24).toString('base64')}`,
      };
      const vendor = await startVendor(name);
      const destination = {
        ...Object.fromEntries(Object.entries(values).filter(([field]) => secrets[field])),
        ...vendor.destination,
        url: `${vendor.url}/path-word?sig=query%2Fword`,
      };
      const pieces = Object.keys(secrets).flatMap((field) => {
        const value = destination[field] ?? [];
        return typeof value === 'string' ? (value.split('\n')[1] ?? value) : Object.values(value);
      });
      const send = sender(destination);
      const echoes = [
        ...pieces.map((piece) => () => piece),
        ({ url }) => url,
        ({ url }) => decodeURIComponent(url).toUpperCase(),
        ({ url }) => encodeURIComponent(url),
        ({ headers }) => `${headers['x-key']} ${headers.authorization}`,
        ({ headers }) => `${'x '.repeat(68)}${headers['x-key']}`,
      ];
      const shown = [redactDestination(await checkDestination({ id: 'ops', ...destination }))];
      for (const echo of echoes) {
        for (const wrap of [(text) => text, (message) => JSON.stringify({ error: { message } })]) {
          vendor.answer = (request) => ({ status: 400, body: wrap(`invalid_blocks: ${echo(request)}`) });
          shown.push(await send());
          expect(shown.at(-1).failure.detail).toMatch(/^invalid_blocks/);
        }
      }
      expect(JSON.stringify(shown)).not.toMatch(/word|header-/i);
      expect(pieces.filter((piece) => JSON.stringify(shown).includes(piece))).toEqual([]);
    },
  );

  // A program reads a generic webhook, so its text is the job's own.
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
    for (const offset of [0, 1, 2, 3, 4]) {
      const text = (bytes) => 'x'.repeat(offset) + unit.repeat(bytes / Buffer.byteLength(unit));
      const { title, body } = await deliver(firing({ title: text(6000), body: text(70_000) }));
      for (const cut of [title.replace('[FIRING] ', ''), body]) {
        expect(cut).toContain(unit);
        expect(cut.replaceAll(unit, '')).toBe(`${'x'.repeat(offset)}…`);
      }
    }
  });

  it('closes a code fence that it cuts', async () => {
    const { deliver } = await start();
    const { body } = await deliver(firing({ body: `Log:\n\`\`\`\n${'line\n'.repeat(20_000)}\`\`\`` }));
    expect(body).toMatch(/^Log:\n```\n[line\n]+…\n```$/);
  });

  it("removes a terminal's colour codes", async () => {
    const { deliver } = await start();
    const red = (text) => `\x1b[38:5:196m\x1b]8;;http://a.test\x1b\\${text}\x1b(B\x1b[0m\x07`;
    expect(await deliver(firing({ title: red('Disk'), body: `is ${red('full')}` }))).toMatchObject({
      title: expect.stringMatching(/^(\[FIRING\] )?Disk$/),
      body: 'is full',
    });
  });

  it('makes a valid URI of a link with spaces and braces', async () => {
    const { deliver } = await start();
    const { link } = await deliver(firing({ link: 'https://example.com/a b?q={x="1"}[5m]&p=100%#a#b' }));
    expect(link).toBe('https://example.com/a%20b?q=%7Bx=%221%22%7D%5B5m%5D&p=100%25#a%23b');
  });

  it('shows a link that cannot be one as text, also after a body that is cut', async () => {
    const { deliver, sent } = await start();
    expect(await deliver(firing({ link: '/alerts/1' }))).toMatchObject({
      link: undefined,
      body: '97% for 5 min\n/alerts/1',
    });
    expect((await deliver(firing({ link: '/alerts/1', body: 'x'.repeat(70_000) }))).body).toMatch(
      /x…\n\/alerts\/1$/,
    );
    expect(await sent(firing({ link: 'http://grafana/d/1' }))).toContain('http://grafana/d/1');
  });

  it.runIf(['slack', 'slackBot', 'discord', 'googlechat', 'incidentio'].includes(name))(
    'shows as typed what it would read as formatting',
    async () => {
      const { deliver } = await start();
      const body = TYPED.join('\n');
      expect(formatted((await deliver(firing({ body }))).body)).toBe(body);
      const safe = 'kube_pod_info at 12:30:45, `a*b*`\n```\n*/5 * _a_\n```';
      expect((await deliver(job('e2', 'ALERT', { message: { body: safe } }))).body).toBe(safe);
    },
  );

  it.runIf(!mention)('tells an alert from its siblings by the title alone', async () => {
    const { deliver } = await start();
    for (const [n, pod] of pods(named).entries()) expect((await deliver(pod)).title).toContain(named(n).pod);
    const titles = new Set();
    for (const pod of pods(crowded)) titles.add((await deliver(pod)).title);
    expect(titles.size).toBe(30);
    expect([...titles][0]).toContain('KubePodCrashLooping');
  });

  if (!mention) return;
  const pings = (text) => mention.every((one) => text.includes(JSON.stringify(one).slice(1, -1)));

  it('keeps hostile text as text, in every form', async () => {
    const { vendor, send, sent } = await start();
    const input = (id) =>
      job(id, 'ALERT', {
        group: MARKUP,
        message: { title: MARKUP, body: MARKUP, link: MARKUP, labels: { [MARKUP]: MARKUP } },
      });
    const forms = [await sent(input('a'))];
    expect(visible(vendor.shown().body)).toMatch(
      /^<!channel> <@U1> <@&1> <users\/all> <at>a<\/at> <img src=x> \[click\]\(/,
    );
    if (name !== 'telegram') forms.push(await sent(input('b'), {}, { isPlain: true }));
    await send.digest([input('c')]);
    forms.push(vendor.requests.at(-1).body);
    // Neither a TextRun nor the name of a forum's post is read as markup.
    if (name === 'teams') expect(forms.join()).not.toContain('"TextBlock"');
    else
      expect(forms.join().replace(/"thread_name":"[^"]*"/g, '')).not.toMatch(
        /<!channel|<@|<users|<at>|<img|<https:[^>]*\|click>/,
      );
  });

  it('leaves a body as it is with trustMarkup, and still no other text', async () => {
    const { sent } = await start(() => ({ trustMarkup: true }));
    const body =
      name === 'telegram'
        ? '<b>bold</b> &amp;'
        : '<@U1> <https://example.com|a> &amp; [b](https://example.com)';
    const text = await sent(firing({ title: '<@U2>', body }));
    expect(text).toContain(body);
    if (name !== 'teams') expect(text.replace(/"thread_name":"[^"]*"/g, '')).not.toContain('<@U2>');
  });

  it('mentions on a new firing or an escalation, from mentionFrom up', async () => {
    const { sent } = await start(() => ({ mention, mentionFrom: 'error' }));
    const steps = [
      ['ALERT', 'warning', false],
      ['ALERT', 'error', true],
      ['ALERT', 'error', false],
      ['ALERT', 'critical', true],
      ['ALERT', 'error', false],
      ['OK', 'critical', false],
      ['ALERT', 'critical', true],
      ['INSUFFICIENT_DATA', 'critical', false],
    ];
    for (const [state, severity, isPinged] of steps)
      expect([state, severity, pings(await sent(job('e1', state, { message: { severity } })))]).toEqual([
        state,
        severity,
        isPinged,
      ]);
  });

  it('says when it began and how long it lasted, with a colour by state and each fact once', async () => {
    const { sent } = await start();
    const startTime = Date.UTC(2026, 11, 25, 9, 30);
    const message = {
      startTime,
      endTime: startTime,
      severity: 'warning',
      labels: { severity: 'warn', host: 'web-1' },
    };
    const fired = await sent(job('e1', 'ALERT', { group: 'host=web-1', message }));
    const window = { startTime: startTime + 3_600_000, endTime: startTime + 3_900_000 };
    const resolved = await sent(job('e1', 'OK', { message: window }));
    for (const text of [fired, resolved]) expect(text).toMatch(/2026-12-25.09:30/);
    expect(resolved).toContain('lasted 1 h 5 min');
    expect(colour.exec(fired)[1]).not.toBe(colour.exec(resolved)[1]);
    // A workflow has a variable for each of the two, besides, and a forum's post has a name.
    const shown = fired.replace(/"thread_name":"[^"]*"/, '');
    if (name !== 'slackTrigger') expect(shown.match(/warn|web-1/g)).toEqual(['warn', 'web-1']);
  });

  it('has a plain form with the title, the body and the link', async () => {
    const { sent } = await start();
    expect(await sent(firing({ link: 'https://example.com/a' }), {}, { isPlain: true })).toMatch(
      /CPU high.*97% for 5 min.*example\.com\/a/,
    );
  });

  it('keeps a long link whole in the plain form, which also names the pod and an escalation', async () => {
    const { sent } = await start();
    const link = `https://example.com/${'a'.repeat(1700)}`;
    const input = (severity) => firing({ link, severity, body: 'x'.repeat(9000), labels: named(1) });
    await sent(input('warning'));
    const text = await sent(input('critical'), {}, { isPlain: true });
    for (const part of [link, named(1).pod, 'critical']) expect(text).toContain(part);
  });

  it('tells siblings apart in a digest, together or not', async () => {
    const { send, vendor } = await start();
    for (const some of [pods(named).slice(0, 1), pods(named).slice(1, 15), pods(crowded).slice(15, 25)])
      await send.digest(some);
    expect(new Set(vendor.requests.flatMap(({ body }) => body.match(/x\d+z/g))).size).toBe(25);
  });

  it.runIf(['slack', 'discord', 'googlechat'].includes(name))(
    'formats no title or label, in any form',
    async () => {
      const { send, sent, vendor } = await start();
      const input = firing({ title: '*/5 * * * *', labels: { module: '__init__' } });
      const forms = [await sent(input), await sent(input, {}, { isPlain: true })];
      await send.digest([input]);
      for (const form of [...forms, vendor.requests.at(-1).body]) {
        expect(form).toMatch(/`\*\/5 \* \* \* \*[^`]*`/);
        expect(form).toMatch(/__init__\)?`/);
      }
    },
  );

  it('makes a valid digest of any jobs that fit one', async () => {
    const { send, vendor } = await start(() => ({ mention }));
    const property = fc.asyncProperty(fc.array(anyJob, { minLength: 1, maxLength: 3 }), async (inputs) => {
      expect((await send.digest(inputs))?.failure).toBeUndefined();
    });
    await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 2 });
    expect(vendor.requests.length).toBeGreaterThan(5);
  });

  it('names each event in a digest, and mentions for a new critical firing in it', async () => {
    const { send, vendor } = await start(() => ({ mention }));
    const hosts = (severity) =>
      Array.from({ length: 40 }, (_, n) => firing({ title: `host-${n}`, severity: n ? 'info' : severity }));
    await send.digest(hosts('warning'));
    await send.digest(hosts('critical'));
    expect(vendor.requests.map(({ body }) => [new Set(body.match(/host-\d+/g)).size, pings(body)])).toEqual([
      [40, false],
      [40, true],
    ]);
  });
});
