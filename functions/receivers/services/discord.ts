import * as z from 'zod';
import type { Reference } from '../../contract/items/incident.js';
import { fit } from '../../util/text.js';
import { below, type Call, call, isOnHost, type Reply, refusedIf } from '../http/call.js';
import { HTTP_SECRETS, httpFields, httpSchema } from '../http/fields.js';
import { defineReceiver, type Sending, type Sent } from '../receiver.js';
import { wordedNotice, wordingTemplates } from '../template/wording.js';
import {
  afterEdit,
  chatFields,
  digestText,
  isGone,
  mentionsFor,
  plainText,
  replyText,
} from '../text/chat.js';
import { type Coloured, colourOf } from '../text/colour.js';
import { inMarkdown as encode } from '../text/markup.js';
import { fitBody, lines, type Notice, shortFacts, withoutNews, withPublicLink } from '../text/notice.js';
import { fitTitle } from '../text/siblings.js';

// https://discord.com/developers/docs/resources/message#embed-object-embed-limits
const TITLE_CHARACTERS = 256;
const DESCRIPTION_CHARACTERS = 4096;
const EMBED_CHARACTERS = 6000;
const CONTENT_CHARACTERS = 2000;
const THREAD_NAME_CHARACTERS = 100;
// Less than is allowed, so that labels cannot crowd out the body.
const FIELDS = 15;
const FIELD_NAME_CHARACTERS = 75;
const FIELD_VALUE_CHARACTERS = 225;

// https://discord.com/developers/docs/topics/opcodes-and-status-codes#json-json-error-codes
/** A forum's post needs a name; one in a given thread, or in another channel, takes none. */
const THREAD_NAME_ERRORS = [220_001, 220_002, 220_003];
/** The channel or thread is unknown, closed, full or of another kind, or an id in the URL is malformed. */
const refusal = refusedIf(
  /"code": ?(10003|10015|40004|40067|50001|50008|50013|50024|50027|50083|16000[5-7]|22000[1-4])\b|"(webhook|thread)_id":/,
  'Discord takes no message at this webhook, channel or thread',
);

const schema = httpSchema({
  ...httpFields,
  ...chatFields(/^(<@[!&]?\d{1,20}>|@here|@everyone)$/, '<@123>, <@&456> for a role, or @here'),
  service: z.literal('discord'),
  /** Repeats and the resolve edit the firing's message. */
  editInPlace: z.boolean().optional(),
  /** For a forum channel: the name of each incident's post. `{{title}}`, the default, stands for the alert's. */
  threadName: z.string().trim().min(1).max(THREAD_NAME_CHARACTERS).optional(),
});

type Discord = Sending<z.output<typeof schema>>;

const colourNumber = (shown: Coloured): number => Number.parseInt(colourOf(shown).hex.slice(1), 16);

/** Only `content` can ping, and only those that are allowed by name. */
function message(mentions: readonly string[], text = '', embeds?: object[]): object {
  const ids = (kind: RegExp): string[] => [
    ...new Set(mentions.flatMap((mention) => kind.exec(mention)?.[1] ?? [])),
  ];
  const parse = mentions.some((mention) => mention.startsWith('@')) ? ['everyone'] : [];
  return {
    content: lines(mentions.join(' '), text) || undefined,
    embeds,
    allowed_mentions: {
      parse,
      ...(mentions.length > 0 && { users: ids(/^<@!?(\d+)/), roles: ids(/^<@&(\d+)/) }),
    },
  };
}

function embedOf(notice: Notice, isTrusted: boolean | undefined): object {
  const { duration = '' } = notice;
  const title = fit(notice.headline, TITLE_CHARACTERS, { encode });
  const fields = shortFacts(notice, FIELDS).map(([name, value]) => ({
    name: fit(name, FIELD_NAME_CHARACTERS, { encode }),
    value: fit(value, FIELD_VALUE_CHARACTERS, { encode }),
    inline: true,
  }));
  const used = [title, duration, ...fields.flatMap(({ name, value }) => [name, value])].join('').length;
  const description = fitBody(notice, Math.min(DESCRIPTION_CHARACTERS, EMBED_CHARACTERS - used), {
    encode,
    isTrusted,
  });
  return {
    title,
    description: description.trim() ? description : undefined,
    url: notice.link,
    color: colourNumber(notice),
    fields,
    timestamp: notice.began,
    footer: duration ? { text: duration } : undefined,
  };
}

function request(sending: Discord, { path, ...rest }: Partial<Call> & { path?: string }): Promise<Reply> {
  // Without a version, `retry_after` is documented as milliseconds.
  const webhook = sending.destination.url.replace(
    /^(\w+:\/\/[^/]+)\/api(\/v\d+)?(?=\/webhooks\/)/,
    '$1/api/v10',
  );
  return call(sending, {
    ...rest,
    url: path ? below(webhook, path) : webhook,
    // Discord may block a request without this form. The project has no site to name.
    headers: { 'user-agent': 'DiscordBot (https://alertpost.invalid, 1)' },
    read: (json, answer) => refusal(json, answer) ?? { retryAfterSeconds: json.retry_after },
  });
}

/** Posts in the incident's thread if that is still there. Only Discord knows whether the channel is a forum. */
async function post(sending: Discord, title: string, body: object, thread?: string): Promise<Sent> {
  const { threadName } = sending.destination;
  const name = fit(
    (threadName ?? '{{title}}').replaceAll('{{title}}', () => title).toWellFormed(),
    THREAD_NAME_CHARACTERS,
  );
  const send = (isNamed: boolean): Promise<Reply> =>
    request(sending, {
      body: isNamed ? { ...body, thread_name: name } : body,
      // Without `wait`, Discord answers before it knows whether the message was saved.
      query: { wait: 'true', ...(thread && { thread_id: thread }) },
    });
  const seemsForum = !thread && threadName !== undefined;
  const first = await send(seemsForum);
  if (thread && isGone(first.outcome, sending)) return post(sending, title, body);
  const isMistaken = THREAD_NAME_ERRORS.includes(first.json.code);
  const isNamed = isMistaken !== seemsForum;
  const { outcome, json } = isMistaken ? await send(isNamed) : first;
  const ids = { id: json.id, thread: thread ?? (isNamed && json.channel_id) };
  const reference: Reference = Object.fromEntries(
    Object.entries(ids).filter(([, id]) => typeof id === 'string' && /^\w{1,32}$/.test(id)),
  );
  return { outcome, reference };
}

export const discord = defineReceiver({
  schema,
  secrets: HTTP_SECRETS,
  // Discord documents none for a channel. This is what its users report.
  rate: ({ url }) => (isOnHost(url, /(^|\.)discord(app)?\.com$/) ? { count: 30, perSeconds: 60 } : undefined),
  address: ({ url, queryParams }) => [url, queryParams?.thread_id],
  keeps: ({ editInPlace }) => (editInPlace ? 'message' : undefined),
  canEdit: ({ id }) => id !== undefined,
  templates: wordingTemplates,
  async send(delivery) {
    const { destination, reference, isPlain } = delivery;
    const notice = withPublicLink(await wordedNotice(delivery));
    const mentions = mentionsFor([notice], destination);
    const room = CONTENT_CHARACTERS - lines(...mentions, ' ').length;
    const contentOf = (shown: Notice): [text: string, embeds?: object[]] =>
      isPlain ? [plainText(shown, room, { encode })] : ['', [embedOf(shown, destination.trustMarkup)]];
    const title = fitTitle(
      notice.title,
      notice,
      THREAD_NAME_CHARACTERS - (destination.threadName?.replace('{{title}}', '').length ?? 0),
    );
    if ((destination.editInPlace || delivery.isEditOnly) && reference?.id) {
      const [content, embeds = []] = contentOf(withoutNews(notice));
      const { outcome } = await request(delivery, {
        method: 'PATCH',
        path: `messages/${reference.id}`,
        query: reference.thread ? { thread_id: reference.thread } : {},
        // What an edit leaves out stays.
        body: { ...message([]), content, embeds },
      });
      if (delivery.isEditOnly) return { outcome: afterEdit(outcome), reference };
      if (outcome.kind === 'delivered' && (notice.change === 'escalation' || notice.change === 'reminder')) {
        // An edit pings nobody.
        const news = message(mentions, replyText(notice, room, encode));
        return { outcome: (await post(delivery, title, news, reference.thread)).outcome, reference };
      }
      if (!isGone(outcome, delivery)) return { outcome, reference };
    }
    return post(delivery, title, message(mentions, ...contentOf(notice)), reference?.thread);
  },
  digest(notices, destination) {
    const digest = digestText(notices);
    const { headline: title, lines: all } = digest;
    const description = all.map(encode).join('\n');
    const body = message(mentionsFor(notices, destination), '', [
      { title, description, color: colourNumber(digest) },
    ]);
    return description.length <= DESCRIPTION_CHARACTERS ? (sending) => post(sending, title, body) : undefined;
  },
});
