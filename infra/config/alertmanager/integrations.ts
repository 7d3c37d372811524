import addressParser from 'nodemailer/lib/addressparser';
import { credentialsOf, httpFieldsOf } from './http.js';
import type { Part } from './part.js';
import { type Report, Unsupported } from './report.js';
import { firstOf, fixed, isFile, Secret, secretAt, twins, whereIs } from './secrets.js';

/** A destination's, with a `Secret` for each value that is not printed. */
export type Fields = { service: string } & Record<string, unknown>;

interface Integration {
  own: Part;
  global: Part;
  /** Its own `http_config`, which replaces the whole of the global one. */
  http: Part;
  report: Report;
}

const OPSGENIE = /^https:\/\/api\.((eu\.)?opsgenie\.com|atlassian\.com\/jsm\/ops\/integration)\/?$/;
const PRIVATE_HOST = /^([^.]+|[\d.]+|\[.*\]|.*\.(svc|local|internal|lan))$/i;

/** By what goes before `_configs`. */
const INTEGRATIONS: Record<string, (integration: Integration) => Fields> = {
  slack,
  pagerduty,
  email,
  webhook: (one) => ({ service: 'generic', format: 'alertmanager', url: urlOf(one, 'url'), ...httpOf(one) }),
  discord: (one) => ({ service: 'discord', url: urlOf(one, 'webhook_url'), ...httpOf(one) }),
  msteamsv2: (one) => ({ service: 'teams', url: urlOf(one, 'webhook_url'), ...httpOf(one) }),
  msteams: (one) => {
    one.report.add(one.own, "Teams has retired its connectors, so the URL must be a workflow's");
    return { service: 'teams', url: urlOf(one, 'webhook_url'), ...httpOf(one) };
  },
  mattermost: (one) => ({
    service: 'slack',
    url: webhookFor(one, partOf(one, 'webhook_url', 'mattermost_webhook_url')),
    ...httpOf(one),
  }),
  rocketchat: ({ own, report }) => {
    report.add(
      own.skip(),
      "alertpost posts to an incoming webhook of Rocket.Chat's, not to its API. Make one",
    );
    const value = `the URL of a new incoming webhook, in place of line ${own.line} (${own.place})`;
    return { service: 'slack', url: new Secret(value) };
  },
  opsgenie: (one) => ({
    service: 'jsm',
    url: baseOf(partOf(one, 'api_url', 'opsgenie_api_url'), OPSGENIE) ?? 'https://api.opsgenie.com',
    apiKey: secretOf(one, 'api_key', 'opsgenie_api_key'),
    ...httpOf(one, true),
  }),
  incidentio: (one) => {
    const token = secretAt(firstOf(partOf(one, 'alert_source_token'), bearerOf(one)));
    return { service: 'incidentio', url: urlOf(one, 'url'), token, ...httpOf(one, token !== undefined) };
  },
  telegram: (one) => {
    const chat = needed(partOf(one, 'chat_id'));
    if (isFile(chat)) throw new Unsupported(chat, 'chatId cannot come from a file');
    return {
      service: 'telegram',
      url: baseOf(partOf(one, 'api_url', 'telegram_api_url'), /^https:\/\/api\.telegram\.org\/?$/),
      token: secretOf(one, 'bot_token', 'telegram_bot_token'),
      chatId: chat.text(),
      threadId: Number(one.own.get('message_thread_id').text()) || undefined,
      ...httpOf(one),
    };
  },
  sns: ({ own }) => {
    const topicArn = fixed(own.get('topic_arn')).text();
    if (!topicArn) throw new Unsupported(own, 'alertpost publishes only to a topic');
    return { service: 'sns', topicArn };
  },
};

export function fieldsOf(kind: string, own: Part, global: Part, report: Report): Fields {
  const translate = Object.hasOwn(INTEGRATIONS, kind) ? INTEGRATIONS[kind] : undefined;
  if (!translate) throw new Unsupported(own, 'alertpost has no such service');
  const http = (own.get('http_config').isSet ? own : global).get('http_config');
  const fields = translate({ own, global, http, report });
  const sendResolved = own.get('send_resolved').flag();
  if (sendResolved === undefined && (kind === 'slack' || kind === 'email'))
    report.add(own, 'it now gets resolves too, unless you add sendResolved: false');
  return { ...fields, sendResolved };
}

function slack(one: Integration): Fields {
  const { own, global } = one;
  const address = firstOf(
    ...twins(own, 'api_url'),
    ...twins(own, 'app_token'),
    ...(bearerOf(one).text() ? [] : twins(global, 'slack_app_token')),
    ...twins(global, 'slack_api_url'),
  );
  const isApp = address.name.includes('app_token');
  const isApi = isFile(address) || !address.text() || address.text().endsWith('/chat.postMessage');
  const token = secretAt(isApp ? address : bearerOf(one));
  if (!token || !(isApp || isApi)) return { service: 'slack', url: webhookFor(one, address), ...httpOf(one) };
  const api = isApp ? partOf(one, 'app_url', 'slack_app_url') : address;
  if (isFile(api))
    one.report.add(api, "it is taken for Slack's own API. For another, give the destination a url");
  const isSlack = isFile(api) || /^(https:\/\/slack\.com\/|$)/.test(api.text());
  return {
    service: 'slack',
    url: isSlack ? undefined : new Secret(`${whereIs(api)}, without chat.postMessage`),
    token,
    channel: needed(own.get('channel')).text(),
    ...httpOf(one, true),
  };
}

/** We name no channel to a webhook, so each channel needs its own. */
function webhookFor(one: Integration, url: Part): Secret | undefined {
  const channel = one.own.get('channel');
  checkUrl(url, one.report);
  if (!channel.text()) return secretAt(url);
  one.report.add(
    channel,
    'a webhook posts to the channel that it was made for, so each channel needs its own',
  );
  if (channel.hasTemplate) {
    one.report.add(channel, 'it is a Go template. Give each channel a destination and a rule');
    return secretAt(url);
  }
  return new Secret(`a webhook for ${channel.text()}: ${whereIs(url)}, if that was made for it`);
}

function pagerduty(one: Integration): Fields {
  const key = needed(firstOf(partOf(one, 'routing_key'), partOf(one, 'service_key')));
  const isServiceKey = key.name.startsWith('service_key');
  if (isServiceKey)
    one.report.add(key, 'alertpost uses the Events API v2. If PagerDuty refuses this key, make one for that');
  const url = partOf(one, 'url', 'pagerduty_url');
  // With a service key Alertmanager passes over the URL, which is then often that of the Events API v1.
  const isUsual = isServiceKey || url.text() === 'https://events.pagerduty.com/v2/enqueue';
  return {
    service: 'pagerduty',
    url: isUsual ? undefined : secretAt(url),
    routingKey: secretAt(key),
    ...httpOf(one),
  };
}

function email(one: Integration): Fields {
  const smtp = (key: string): Part => partOf(one, key, `smtp_${key}`);
  const smarthost = needed(smtp('smarthost'));
  const [, host = '', port] = /^\[?([\w.:-]+?)\]?:(\d+)$/.exec(smarthost.text()) ?? [];
  if (!port) throw new Unsupported(smarthost, 'alertpost needs HOST:PORT, with a number as the port');
  if (port === '25') one.report.add(smarthost, 'AWS blocks port 25, so use 587 or 465 when you deploy');
  checkHost(smarthost, host, one.report);
  const password = secretAt(firstOf(smtp('auth_password'), smtp('auth_secret')));
  const user = smtp('auth_username');
  const tls = one.own.get('tls_config').isSet ? one.own.get('tls_config') : one.global.get('smtp_tls_config');
  return {
    service: 'email',
    host,
    port: Number(port),
    // Some services take a key as the user's name.
    user: password && (user.text().includes('@') ? user.text() : secretAt(user)),
    password,
    from: needed(smtp('from')).text(),
    to: addressParser(needed(one.own.get('to')).text(), { flatten: true }).map(({ address }) => address),
    ca: secretAt(firstOf(...twins(tls, 'ca'))),
  };
}

/** A key or its `_file` twin, or else the global one or its twin. */
function partOf({ own, global }: Integration, key: string, globalKey?: string): Part {
  return firstOf(...twins(own, key), ...(globalKey ? twins(global, globalKey) : []));
}

function needed(part: Part): Part {
  if (!part.text()) throw new Unsupported(part, 'it has no value');
  return fixed(part);
}

function secretOf(one: Integration, key: string, globalKey: string): Secret | undefined {
  return secretAt(needed(partOf(one, key, globalKey)));
}

function urlOf(one: Integration, key: string): Secret | undefined {
  const url = partOf(one, key);
  checkUrl(url, one.report);
  return secretAt(url);
}

/** An API's address is printed only if it is the vendor's. */
function baseOf(url: Part, vendor: RegExp): string | Secret | undefined {
  return vendor.test(url.text()) ? url.text() : secretAt(url);
}

function bearerOf({ http }: Integration): Part {
  return credentialsOf(http).token;
}

function httpOf({ http }: Integration, hasToken = false): Record<string, unknown> {
  return httpFieldsOf(http, hasToken);
}

function checkUrl(url: Part, report: Report): void {
  if (URL.canParse(needed(url).text())) checkHost(url, new URL(url.text()).hostname, report);
}

function checkHost(part: Part, host: string, report: Report): void {
  if (PRIVATE_HOST.test(host))
    report.add(
      part,
      'its host looks private. When you deploy, list it in settings.allowedHosts, and give the stack a way to it',
    );
}
