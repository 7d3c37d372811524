import * as z from 'zod';
import { startReceiver } from '../../support/receiver.js';

const text = (max) =>
  z
    .string()
    .max(max)
    .refine((value) => value.trim() !== '' && value.isWellFormed(), 'blank, or half a character');
const link = z.url({ protocol: /^https?$/ }).max(2048);
const one = (schema) => z.array(schema).length(1);
const slackText = (max) => text(max).refine((value) => !/&(?!(amp|lt|gt);)/.test(value), 'a bare &');
const mrkdwn = z.object({ type: z.literal('mrkdwn'), text: slackText(3000), verbatim: z.literal(true) });
const embed = z
  .object({
    title: text(256),
    description: text(4096).optional(),
    url: link.optional(),
    fields: z.array(z.object({ name: text(256), value: text(1024) })).max(25),
  })
  .refine(
    ({ title, description = '', fields }) =>
      [title, description, ...fields.flatMap(({ name, value }) => [name, value])].join('').length <= 6000,
    'over 6,000 in all',
  );

/** What each service documents: the request that it takes, its size, and its answer to a good one. */
export const VENDORS = {
  generic: {
    request: z.object({ notificationId: z.string(), title: z.string(), body: z.string() }),
    success: { status: 204 },
    read: ({ title, body, link, state }) => ({ title, body, link, firing: state === 'ALERT' }),
  },
  slack: {
    request: z.object({
      text: slackText(40_000),
      blocks: z
        .array(
          z.discriminatedUnion('type', [
            z.object({
              type: z.literal('header'),
              text: z.object({ type: z.literal('plain_text'), text: slackText(150) }),
            }),
            z.object({ type: z.literal('section'), text: mrkdwn }),
            z.object({ type: z.literal('context'), elements: z.array(mrkdwn).min(1).max(10) }),
          ]),
        )
        .max(50),
    }),
    success: { status: 200, body: 'ok' },
    read: ({ blocks }) => ({
      title: blocks[0].text.text,
      body: blocks[1].text?.text,
      link: /^<(.*)\|/.exec(blocks.at(-1).elements[0].text)?.[1].replaceAll('&amp;', '&'),
      firing: blocks[0].text.text.startsWith('[FIRING]'),
    }),
  },
  pagerduty: {
    fields: { routingKey: 'Routing0Key1For2The3Tests4Only56' },
    maxBytes: 512_000,
    request: z.object({
      routing_key: z.string().length(32),
      event_action: z.enum(['trigger', 'resolve']),
      dedup_key: text(255),
      payload: z.object({
        summary: text(1024),
        source: text(255),
        severity: z.enum(['critical', 'error', 'warning', 'info']),
        timestamp: z.iso.datetime().optional(),
      }),
      links: z.array(z.object({ href: link })),
    }),
    success: { status: 202, body: '{"status":"success"}' },
    read: ({ payload, links, event_action, dedup_key }) => ({
      title: payload.summary,
      body: payload.custom_details.body,
      link: links[0]?.href,
      firing: event_action === 'trigger',
      key: dedup_key,
    }),
  },
  incidentio: {
    fields: { token: 'incident-bearer-word' },
    maxBytes: 512_000,
    request: z.object({
      title: text(512_000),
      status: z.enum(['firing', 'resolved']),
      deduplication_key: text(512_000),
      description: z.string(),
      source_url: link.optional(),
      metadata: z.record(z.string(), z.string()),
    }),
    success: { status: 202, body: '{"status":"accepted"}' },
    read: ({ title, description, source_url, status, deduplication_key }) => ({
      title,
      body: description,
      link: source_url,
      firing: status === 'firing',
      key: deduplication_key,
    }),
  },
  teams: {
    maxBytes: 20_000,
    request: z.object({
      type: z.literal('message'),
      attachments: one(
        z.object({
          contentType: z.literal('application/vnd.microsoft.card.adaptive'),
          content: z.object({ type: z.literal('AdaptiveCard'), actions: z.array(z.object({ url: link })) }),
        }),
      ),
    }),
    success: { status: 202 },
    read: ({ attachments: [{ content }] }) => {
      const [title, body] = content.body.map(({ inlines }) => inlines[0].text);
      return { title, body, link: content.actions[0]?.url, firing: title.startsWith('[FIRING]') };
    },
  },
  discord: {
    request: z.object({ embeds: one(embed), allowed_mentions: z.object({ parse: z.tuple([]) }) }),
    success: { status: 200, body: '{"id":"1"}' },
    read: ({ embeds: [{ title, description, url }] }) => ({
      title,
      body: description,
      link: url,
      firing: title.startsWith('[FIRING]'),
    }),
  },
};

/** A loopback receiver that refuses whatever breaks the service's documented limits. */
export async function startVendor(service) {
  const { request, maxBytes = Number.POSITIVE_INFINITY, success, fields, read } = VENDORS[service];
  const receiver = await startReceiver(({ body, json, headers }) => {
    if (headers['content-type'] !== 'application/json') return 415;
    if (Buffer.byteLength(body) > maxBytes) return 413;
    const { error } = request.safeParse(json);
    return error ? { status: 400, body: z.prettifyError(error) } : success;
  });
  return Object.assign(receiver, {
    destination: { service, url: receiver.url, ...fields },
    /** What a person sees of the latest request. */
    shown: () => read(receiver.requests.at(-1).json),
  });
}
