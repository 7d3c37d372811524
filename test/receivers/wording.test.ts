import { describe, expect, it } from 'vitest';
import { job } from '../support/jobs.js';
import { firing, sender } from './support/send.js';
import { startVendor, VENDORS } from './vendors/index.js';

const CHATS = ['slack', 'slackBot', 'slackTrigger', 'discord', 'teams', 'telegram', 'googlechat'];
const MARKUP = '<!channel> <users/all> @everyone <b>a</b> [click](https://example.com) __init__';
const ALERT = { title: 'CPU high', body: 'It is 97%', labels: { host: 'web-1', team: 'db', pod: 'api-7' } };

async function start(name, fields) {
  const vendor = await startVendor(name);
  const send = sender({ ...vendor.destination, ...fields });
  /** What a person sees, and the request. */
  const show = async (message, ...rest) => {
    expect(await send(firing({ ...ALERT, ...message }), ...rest)).toMatchObject({ kind: 'delivered' });
    return { ...vendor.shown(), raw: vendor.requests.at(-1).body };
  };
  return { vendor, send, show };
}

describe.each([...CHATS, 'sns'])('%s', (name) => {
  it('shows the templates, and only the labels that are asked for', async () => {
    const wording = {
      titleTemplate: '{{title}}\non {{labels.host}}',
      bodyTemplate: 'Impact: {{body}}',
      showLabels: ['team', 'none'],
    };
    const { title, body, raw } = await (await start(name, wording)).show();
    expect(title).toContain('CPU high on web-1');
    expect(body).toBe('Impact: It is 97%');
    expect(raw).toMatch(/team.{1,12}db/);
    expect(raw).not.toContain('api-7');
  });

  it('shows a value as it shows a body without a template', async () => {
    const usual = await (await start(name)).show({ title: MARKUP, body: MARKUP });
    const { show } = await start(name, {
      titleTemplate: '{{{labels.a}}}',
      bodyTemplate: '{{labels.b}}{{{labels.c}}}',
    });
    const { title, body, raw } = await show(
      { labels: { a: MARKUP, b: MARKUP.slice(0, 24), c: MARKUP.slice(24) } },
      { showLabels: [] },
    );
    const seen = (text) => text.replaceAll('\u200b', '');
    expect(seen(body)).toBe(seen(usual.body));
    expect(title).toContain(usual.title.slice(0, 50));
    if (name !== 'teams' && name !== 'sns') expect(raw).not.toContain('<!channel>');
  });

  it('sends the usual words when a template fails or the title is empty', async () => {
    const bodyTemplate = '{{#if labels.pod}}{{missing 1}}{{/if}}';
    const { show, send } = await start(name, { titleTemplate: '{{labels.none}}', bodyTemplate });
    expect(await show()).toMatchObject({ title: expect.stringContaining('CPU high'), body: 'It is 97%' });
    expect(send.warnings).toEqual([
      { message: 'template failed', field: 'bodyTemplate', error: expect.stringContaining('"missing"') },
    ]);
  });

  it("keeps to the service's limits", async () => {
    const bodyTemplate = `{{#each labels}}${'words '.repeat(100)}{{../body}}{{/each}}`;
    const { show } = await start(name, { bodyTemplate });
    const labels = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`l${n}`, 'v']));
    for (const more of [{}, { labels }])
      expect((await show({ body: '<&é '.repeat(9000), ...more })).body).toContain('…');
  });

  it.each(['titleTemplate', 'bodyTemplate'])('refuses a bad %s', async (field) => {
    const { send } = await start(name, { [field]: '{{#if title}}' });
    await expect(send()).rejects.toThrow(`${field}: the template does not compile`);
  });
});

const LINK = 'https://wiki.example.com/a_(b)?c=1&d=2';
it.each([
  [
    'slack',
    '*Do:* <{{labels.a}}|Runbook>',
    LINK,
    '*Do:* <https://wiki.example.com/a_%28b%29?c=1&amp;d=2|Runbook>',
  ],
  ['googlechat', '<{{labels.a}}>', 'users/all', '<\u200busers/all>'],
  ['slack', 'https://example.com/{{labels.a}}', 'a b|*/c', 'https://example.com/a%20b%7C%2A/c'],
  ['slack', '`{{labels.a}}`', '*/5 `<a>', '`*/5 ˋ&lt;a&gt;`'],
  ['discord', '[Runbook]({{labels.a}})', LINK, '[Runbook](https://wiki.example.com/a_%28b%29?c=1&d=2)'],
  ['telegram', '<b>{{labels.a}}</b>', '</b>&', '<b>&lt;/b&gt;&amp;</b>'],
  ['googlechat', '*Host* {{labels.a}}', '*a*', '*Host* `*a*`'],
])(
  '%s takes the markup of %s, and a value as what its place needs',
  async (name, bodyTemplate, a, expected) => {
    const { raw } = await (await start(name, { bodyTemplate })).show({ labels: { a } });
    expect(raw).toContain(expected);
  },
);

it('cuts a long value, and not the markup after it', async () => {
  const { show } = await start('telegram', { bodyTemplate: '<b>{{body}}</b> on {{labels.host}}' });
  expect((await show({ body: 'x'.repeat(9000) })).raw).toMatch(/<b>x{3000,}…<\/b> on web-1/);
});

it('trusts the body alone with trustMarkup', async () => {
  const { show } = await start('slack', { trustMarkup: true, bodyTemplate: '{{body}} {{labels.a}}' });
  const { raw } = await show({ body: '<!here>', labels: { a: '<!channel> @channel' } });
  expect(JSON.parse(raw).blocks[1].text.text).toBe('<!here> &lt;!channel&gt; @\u200bchannel');
});

it('leaves the templates out of the plain form', async () => {
  const { show } = await start('telegram', { bodyTemplate: '<b>never closed' });
  expect((await show({}, {}, { isPlain: true })).raw).toContain('It is 97%');
});

it.each(CHATS.filter((name) => name !== 'slackTrigger'))(
  '%s has a colour for each severity',
  async (name) => {
    const colours = [];
    for (const severity of ['critical', 'error', 'warning', 'info'])
      colours.push(VENDORS[name]().colour.exec((await (await start(name)).show({ severity })).raw)[1]);
    expect(new Set(colours).size).toBe(name === 'teams' ? 3 : 4);
  },
);

it('colours a digest by its worst firing', async () => {
  const { vendor, send } = await start('telegram');
  const one = (state, severity) => job(severity, state, { message: { severity } });
  await send.digest([one('OK', 'critical'), one('ALERT', 'info'), one('ALERT', 'warning')]);
  expect(vendor.requests[0].body).toContain('"text":"🟡');
});

it.each(Object.keys(VENDORS))(
  '%s only edits for a resolve that is to tell nobody, or makes no request',
  async (name) => {
    const { vendor, send } = await start(name);
    await send(job('e1', 'ALERT'));
    const { length } = vendor.requests;
    for (const eventId of ['unknown', 'e1'])
      expect(await send(job(eventId, 'OK'), {}, { isEditOnly: true })).toMatchObject({ kind: 'delivered' });
    const edits = vendor.requests
      .slice(length)
      .map(({ method, url }) => method === 'PATCH' || url.endsWith('chat.update'));
    expect(edits).toEqual(/slackBot|discord/.test(name) ? [true] : []);
  },
);

it.each([
  ['slack', 'Owner: @{{labels.a}}', 'channel', /@channel/],
  ['googlechat', '<users/{{labels.a}}>', 'all', /<users\/all>/],
  ['telegram', '<a href="{{labels.a}}">Run</a>', 'x" href="tg://user?id=1', /href=\\"tg:/],
])('in %s, no value completes a mention that %s begins', async (name, bodyTemplate, a, mention) => {
  const vendor = await startVendor(name);
  await sender({ ...vendor.destination, bodyTemplate, showLabels: [] })(firing({ labels: { a } }));
  expect(vendor.requests[0].body).toMatch(/Owner|users|Run/);
  expect(vendor.requests[0].body).not.toMatch(mention);
});

it.each([
  ['[{{labels.a}}]({{labels.b}})', 'Sign in', 'https://evil.example/'],
  ['[[x] {{labels.a}} [y]](<{{labels.b}}>)', 'Sign in', 'https://evil.example/'],
  ['[{{labels.a}}](https://{{labels.b}})', 'Sign in', 'evil.example'],
  ['{{labels.a}}({{labels.b}})', '[Sign in]', 'https://evil.example/'],
  ['{{labels.a}}]({{labels.b}})', '[Sign in', 'https://evil.example/'],
  ['[{{labels.a}}]{{labels.b}}', 'Sign in', '(https://evil.example/)'],
])('in Discord, %s lets no alert word a link to an address of its own', async (bodyTemplate, a, b) => {
  const { body } = await (await start('discord', { bodyTemplate })).show({ labels: { a, b } });
  expect(body).toMatch(/Sign in.*evil\.example/);
  expect(body).not.toContain('](');
});

it("lets a value word a link to the template's own host", async () => {
  const bodyTemplate = '[{{labels.host}}](https://wiki.example.com/{{labels.team}}) [Runbook]({{link}})';
  const { body } = await (await start('discord', { bodyTemplate })).show({ link: 'https://a.example/' });
  expect(body).toBe('[web-1](https://wiki.example.com/db) [Runbook](https://a.example/)');
});
