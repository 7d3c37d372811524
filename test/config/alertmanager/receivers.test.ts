import { describe, expect, it } from 'vitest';
import { hook, imported } from './imported.js';

const URL = 'https://example.com/s3cret';
const SMTP = { smtp_smarthost: 'smtp.example.com:587', smtp_from: 'Alerts <am@example.com>' };

function importedWith(receivers, global) {
  const result = imported({ global, route: { receiver: receivers[0].name }, receivers });
  expect(JSON.stringify(result)).not.toContain('s3cret');
  return result;
}

/** The destination that an integration becomes, with the key that each secret comes from in its place. */
function destinationOf(kind, integration, global) {
  const { destinations, secrets, notes } = importedWith(
    [{ name: 'a', [`${kind}_configs`]: [integration] }],
    global,
  );
  const from = (name) =>
    secrets
      .find((one) => one.name === name)
      .from.replace(/(the [a-z ]+)?line \d+ \((receivers.0.\w+.0.)?(.*?)\)/g, '<$3>');
  const destination = JSON.parse(JSON.stringify(destinations.a), (_, value) =>
    value.secret ? from(value.secret) : value,
  );
  return { destination, notes };
}

it.each([
  [
    'webhook',
    { url_file: 's3cret', send_resolved: false },
    {},
    { service: 'generic', format: 'alertmanager', url: '<url_file>', sendResolved: false },
  ],
  ['slack', {}, { slack_api_url_file: 's3cret' }, { service: 'slack', url: '<global.slack_api_url_file>' }],
  ['slack', { api_url_file: 's3cret' }, {}, { service: 'slack', url: '<api_url_file>' }],
  [
    'slack',
    { channel: '#ops' },
    { slack_app_token: 's3cret' },
    { service: 'slack', token: '<global.slack_app_token>', channel: '#ops' },
  ],
  [
    'slack',
    {
      api_url: 'https://slack.com/api/chat.postMessage',
      channel: 'C1',
      http_config: { authorization: { credentials: 's3cret' } },
    },
    {},
    { service: 'slack', token: '<http_config.authorization.credentials>', channel: 'C1' },
  ],
  ['mattermost', { webhook_url: URL }, {}, { service: 'slack', url: '<webhook_url>' }],
  [
    'discord',
    { webhook_url: URL, send_resolved: true },
    {},
    { service: 'discord', url: '<webhook_url>', sendResolved: true },
  ],
  ['msteamsv2', { webhook_url_file: 's3cret' }, {}, { service: 'teams', url: '<webhook_url_file>' }],
  [
    'pagerduty',
    { routing_key: 's3cret' },
    { pagerduty_url: 'https://events.pagerduty.com/v2/enqueue' },
    { service: 'pagerduty', routingKey: '<routing_key>' },
  ],
  [
    'pagerduty',
    { routing_key_file: 's3cret', url: URL },
    {},
    { service: 'pagerduty', url: '<url>', routingKey: '<routing_key_file>' },
  ],
  [
    'opsgenie',
    {},
    { opsgenie_api_key: 's3cret' },
    { service: 'jsm', url: 'https://api.opsgenie.com', apiKey: '<global.opsgenie_api_key>' },
  ],
  [
    'opsgenie',
    { api_key: 's3cret', api_url: URL },
    {},
    { service: 'jsm', url: '<api_url>', apiKey: '<api_key>' },
  ],
  [
    'incidentio',
    { url: URL, alert_source_token_file: 's3cret' },
    {},
    { service: 'incidentio', url: '<url>', token: '<alert_source_token_file>' },
  ],
  [
    'incidentio',
    { url: URL, http_config: { bearer_token: 's3cret' } },
    {},
    { service: 'incidentio', url: '<url>', token: '<http_config.bearer_token>' },
  ],
  [
    'telegram',
    { bot_token: 's3cret', chat_id: -100123, message_thread_id: 7 },
    {},
    { service: 'telegram', token: '<bot_token>', chatId: '-100123', threadId: 7 },
  ],
  [
    'sns',
    { topic_arn: 'arn:aws:sns:us-east-1:123456789012:ops' },
    {},
    { service: 'sns', topicArn: 'arn:aws:sns:us-east-1:123456789012:ops' },
  ],
  [
    'email',
    { to: '"Ana, on call" <ana@example.com>, bo@example.com', auth_username: 's3cret' },
    { ...SMTP, smtp_auth_password_file: 's3cret' },
    {
      service: 'email',
      host: 'smtp.example.com',
      port: 587,
      user: '<auth_username>',
      password: '<global.smtp_auth_password_file>',
      from: 'Alerts <am@example.com>',
      to: ['ana@example.com', 'bo@example.com'],
    },
  ],
])('carries over %s: %#', (kind, integration, global, destination) => {
  const notes = ['slack', 'email'].includes(kind) ? [expect.stringContaining('gets resolves too')] : [];
  expect(destinationOf(kind, integration, global)).toEqual({ destination, notes });
});

it.each([
  [
    'slack',
    { api_url: URL, text: '{{ .Status }} s3cret' },
    'slack',
    'text: left out; alertpost runs no Go templates',
  ],
  ['slack', { api_url: URL, channel: '#{{ .GroupLabels.team }}' }, 'slack', 'channel: it is a Go template'],
  ['rocketchat', { token: 's3cret', token_id: 's3cret', channel: 'ops' }, 'slack', 'incoming webhook'],
  ['msteams', { webhook_url: URL }, 'teams', "must be a workflow's"],
  ['pagerduty', { service_key: 's3cret' }, 'pagerduty', 'Events API v2'],
  [
    'slack',
    { api_url_file: 's3cret', channel: 'ops', http_config: { bearer_token: 's3cret' } },
    'slack',
    "taken for Slack's own",
  ],
  [
    'email',
    { to: 'a@example.com', from: 'b@example.com', smarthost: 'example.com:587', require_tls: false },
    'email',
    'require_tls: left out; STARTTLS',
  ],
  ['webhook', { url: 'http://bridge:8080/s3cret' }, 'generic', 'allowedHosts'],
  ['webhook', { url: URL, 'token:s3cret': 'x', s3cret1: 'x' }, 'generic', 'a key: left out'],
  [
    'email',
    { to: 'a@example.com', from: 'b@example.com', smarthost: 'example.com:25' },
    'email',
    'AWS blocks port 25',
  ],
])('carries over %s, and lists what differs: %#', (kind, integration, service, note) => {
  const { destination, notes } = destinationOf(kind, integration);
  expect(destination.service).toBe(service);
  expect(notes).toContainEqual(expect.stringContaining(note));
});

it("passes over the url of a service_key, as Alertmanager does, since it may be the first API's", () => {
  const url = 'https://events.pagerduty.com/generic/2010-04-15/create_event.json';
  expect(destinationOf('pagerduty', { service_key: 's3cret', url }).destination).toEqual({
    service: 'pagerduty',
    routingKey: '<service_key>',
  });
});

describe('http_config', () => {
  const global = { http_config: { authorization: { type: 'Token', credentials_file: 's3cret' } } };

  it('comes from the global one, unless the integration has its own', () => {
    expect(destinationOf('webhook', { url: URL }, global).destination.headers).toEqual({
      Authorization: '"Token " and <global.http_config.authorization.credentials_file>',
    });
    expect(
      destinationOf('webhook', { url: URL, http_config: {} }, global).destination.headers,
    ).toBeUndefined();
  });

  it('gives basic authentication, headers and certificates', () => {
    const http_config = {
      basic_auth: { username: 's3cret', password: 's3cret' },
      http_headers: { 'X-Org': { values: ['s3cret'] } },
      tls_config: { ca_file: 's3cret', cert: 's3cret', key_file: 's3cret' },
    };
    expect(destinationOf('webhook', { url: URL, http_config }).destination).toMatchObject({
      headers: {
        Authorization: expect.stringMatching(/^"Basic ".*base64.*username> and .*password>$/),
        'X-Org': '<http_config.http_headers.X-Org.values.0>',
      },
      ca: '<http_config.tls_config.ca_file>',
      clientCertificate: '<http_config.tls_config.cert>',
      clientKey: '<http_config.tls_config.key_file>',
    });
  });
});

describe('an integration that cannot be carried over', () => {
  it.each([
    [{ wechat_configs: [{ api_secret: 's3cret' }] }, 'no such service'],
    [{ slackConfigs: [{ apiURL: URL }] }, 'no such service'],
    [{ pagerduty_configs: [{ routing_key: '{{ .s3cret }}' }] }, 'Go template'],
    [{ email_configs: [{ to: '{{ .CommonLabels.owner }}' }] }, 'Go template'],
    [{ email_configs: [{ to: 'a@example.com', smarthost: 'example.com:submission' }] }, 'a number'],
    [{ email_configs: [{ to: 'root' }] }, 'expected one address'],
    [{ webhook_configs: [{ url: URL, http_config: { oauth2: { client_secret: 's3cret' } } }] }, 'OAuth'],
    [{ sns_configs: [{ phone_number: '+15550100' }] }, 'only to a topic'],
    [{ slack_configs: [{}] }, 'has no value'],
  ])("waits for a secret, and falls back to the root's receiver: %j", (integration, cause) => {
    const { destinations, notes } = importedWith([hook('ops'), { name: 'a', ...integration }], SMTP);
    expect(destinations.a).toMatchObject({
      service: 'generic',
      url: { secret: 'alerts/a/url' },
      fallbackId: 'ops',
    });
    expect(notes).toContainEqual(expect.stringMatching(new RegExp(`${cause}.* undelivered at a `)));
  });

  it('has no fallback that tells nobody, and none beside an integration that works', () => {
    const wechat_configs = [{}];
    expect(importedWith([{ name: 'null' }, { name: 'a', wechat_configs }]).destinations.a).not.toHaveProperty(
      'fallbackId',
    );
    const { destinations, targets } = importedWith([{ ...hook('a'), wechat_configs }]);
    expect(targets()).toEqual(['a-webhook', 'a-wechat']);
    expect(destinations['a-wechat']).not.toHaveProperty('fallbackId');
  });

  it('is any past the targets of a rule', () => {
    const targets = importedWith([{ name: 'a', webhook_configs: Array(21).fill({ url: URL }) }]).targets();
    expect([targets.length, targets.at(-1)]).toEqual([20, 'not-imported']);
  });
});

describe('names', () => {
  it('stay, and those that are made up take none of them', () => {
    const two = { name: 'a', webhook_configs: [{ url: URL }, { url: URL }] };
    const names = ['a-webhook', 'routes', 'Équipe/on call', 'Equipe-on-call', '運用', '__proto__', 'a:b'];
    const { destinations, sources, targets } = importedWith([two, ...names.map(hook)]);
    expect(targets()).toEqual(['a-webhook-2', 'a-webhook-3']);
    expect(sources.prometheus.to).toBe('routes-2');
    expect(Object.keys(destinations).slice(3)).toEqual([
      'a-webhook',
      'routes',
      'Equipe-on-call-2',
      'Equipe-on-call',
      'receiver',
      '__proto__-2',
      'a:b',
    ]);
  });

  it('give each secret a variable of its own, also on one line', () => {
    const receivers = ['a-b', 'a_b', 'A.B'].map(hook);
    const { secrets } = imported(JSON.stringify({ route: { receiver: 'a-b' }, receivers }));
    expect(secrets.map(({ variable }) => variable)).toEqual([
      'ALERTPOST_SECRET_ALERTS_PROMETHEUS_TOKEN',
      'ALERTPOST_SECRET_ALERTS_A_B_URL',
      'ALERTPOST_SECRET_ALERTS_A_B_URL_2',
      'ALERTPOST_SECRET_ALERTS_A_B_URL_3',
    ]);
  });

  it('give a global secret one, but a webhook one for each channel', () => {
    const slack = (name, channel) => ({ name, slack_configs: [{ channel }] });
    const receivers = [slack('a'), slack('b'), slack('c', '#c'), slack('d', '#d'), slack('e', '#c')];
    const { destinations } = importedWith(receivers, { slack_api_url: URL });
    expect(receivers.map(({ name }) => destinations[name].url.secret)).toEqual([
      'alerts/global/slack_api_url',
      'alerts/global/slack_api_url',
      'alerts/c/url',
      'alerts/d/url',
      'alerts/c/url',
    ]);
  });
});
