import * as z from 'zod';
import { isUri, json, problemOf, stateless, text, unescapeHtml } from './contract.js';

const escaped = (max) =>
  text(max)
    .refine((value) => !/&(?!(amp|lt|gt);)/.test(value), 'a bare &')
    .refine((value) => !/[<>]/.test(value.replace(/<[^<>]+>/g, '')), 'a bare angle bracket')
    .refine(
      (value) => [...value.matchAll(/<([^!@][^|>]*)/g)].every(([, url]) => isUri(unescapeHtml(url))),
      'a link that is no URI',
    );
const mrkdwn = z.object({ type: z.literal('mrkdwn'), text: escaped(3000), verbatim: z.boolean() });
const message = z.object({
  text: escaped(4000),
  blocks: z
    .array(
      z.discriminatedUnion('type', [
        z.object({
          type: z.literal('header'),
          text: z.object({ type: z.literal('plain_text'), text: escaped(150) }),
        }),
        z.object({ type: z.literal('section'), text: mrkdwn }),
        z.object({ type: z.literal('context'), elements: z.array(mrkdwn).min(1).max(10) }),
      ]),
    )
    .max(50)
    .optional(),
  attachments: z
    .array(z.object({ color: z.string().regex(/^#[\da-f]{6}$/), text: escaped(8000) }))
    .optional(),
});

const read = ({ blocks }) => ({
  title: unescapeHtml(blocks[0].text.text),
  body: unescapeHtml(blocks[1].text?.text ?? ''),
  link: /^<(http.*)\|/.exec(unescapeHtml(blocks.at(-1).elements?.[0].text ?? ''))?.[1],
  firing: blocks[0].text.text.startsWith('[FIRING]'),
});

const common = { service: 'slack', mention: ['<@U123>', '<!subteam^S456>'], colour: /"color":"(#\w+)"/ };

export const slack = () => ({ ...common, answer: stateless(message, { status: 200, body: 'ok' }), read });

export const slackTrigger = () => ({
  ...common,
  path: '/triggers/T1/2/abc',
  colour: /"state":"(\w+)"/,
  answer: stateless(z.record(z.string(), z.string().max(4000)), json(200, { ok: true })),
  read: ({ text: title, body, link, state }) => ({
    title,
    body,
    link: link || undefined,
    firing: state === 'ALERT',
  }),
});

/** The Web API, with its channels' messages. Failure is a 200. */
export function slackBot() {
  const token = 'xoxb-bot-word';
  const channels = { '#ops': 'C1', C1: 'C1', C2: 'C2' };
  const messages = [];
  let count = 0;
  const refuse = (error) => json(200, { ok: false, error });
  return {
    ...common,
    fields: { token, channel: '#ops' },
    messages,
    read: (sent) => read(sent.thread_ts ? messages.find(({ ts }) => ts === sent.thread_ts) : sent),
    answer(request) {
      const { url, headers } = request;
      const sent = JSON.parse(request.body);
      if (headers.authorization !== `Bearer ${token}`) return refuse('invalid_auth');
      if (problemOf(request, message)) return refuse('invalid_blocks');
      if (!channels[sent.channel]) return refuse('channel_not_found');
      if (url.includes('/chat.postMessage')) {
        messages.push({ ...sent, channel: channels[sent.channel], ts: `1798200000.${++count}` });
        const { channel, ts } = messages.at(-1);
        return json(200, { message: sent, ok: true, channel, ts });
      }
      if (!url.includes('/chat.update')) return refuse('unknown_method');
      if (sent.channel.startsWith('#')) return refuse('channel_not_found');
      const old = messages.find(({ ts, channel }) => ts === sent.ts && channel === sent.channel);
      if (!old) return refuse('message_not_found');
      Object.assign(old, { blocks: [] }, sent);
      return json(200, { ok: true });
    },
  };
}
