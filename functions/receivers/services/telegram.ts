import * as z from 'zod';
import type { Reference } from '../../contract/items/incident.js';
import { fit } from '../../util/text.js';
import { below, call, isOnHost, type Json, type Meaning } from '../http/call.js';
import { HTTP_SECRETS, httpFields, httpSchema, urlField } from '../http/fields.js';
import { defineReceiver, type Sending, type Sent } from '../receiver.js';
import { wordedNotice, wordingTemplates } from '../template/wording.js';
import { type ChatSettings, chatFields, digestText, mentionsFor, plainText } from '../text/chat.js';
import { colourOf } from '../text/colour.js';
import { mapLinks } from '../text/links.js';
import { defuseNames, escapeHtml } from '../text/markup.js';
import { dotted, factsLine, fitBody, lines, type Notice, timeLine, withPublicLink } from '../text/notice.js';

// https://core.telegram.org/bots/api#sendmessage counts after parsing. We count before, which is never less.
const TEXT_CHARACTERS = 4096;
const HEADLINE_CHARACTERS = 300;
const FACTS_CHARACTERS = 1000;

/** The API refuses this topic by its number, and posts there when it is given none. */
const GENERAL_TOPIC = 1;
/** Telegram answers 400 to these, which concern the chat, the topic or the bot's rights. */
const REFUSALS =
  /(chat|thread|user) not found|chat_id is empty|chat was (deactivated|upgraded)|rights|logged out|\b(topic|chat|channel|peer|user)_[a-z_]+$/i;

const schema = httpSchema({
  ...httpFields,
  ...chatFields(
    /^(@\w+|<a href="tg:\/\/user\?id=\d+">[^<>&]+<\/a>)$/,
    '@name, or <a href="tg://user?id=123">Ana</a>',
  ),
  service: z.literal('telegram'),
  /** The API's base. */
  url: urlField.default('https://api.telegram.org'),
  token: z
    .string()
    .trim()
    .regex(/^[\w:-]{1,200}$/, "expected a bot's token, such as 123456:ABC-def"),
  chatId: z.union(
    [
      z.int(),
      z
        .string()
        .trim()
        .regex(/^(-?\d{1,20}|@\w{1,64})$/),
    ],
    "expected a chat's id, or @channel",
  ),
  /** A topic of a forum. */
  threadId: z
    .union(
      [
        z.int().min(1),
        z
          .string()
          .regex(/^\d{1,15}$/)
          .transform(Number),
      ],
      "expected a topic's number",
    )
    .optional(),
});

/** Telegram finds URLs and @names by itself, also in what is escaped. */
function defuse(text: string): string {
  return mapLinks(text, defuseNames, (link) => link.replace(/(?<![a-z\d])@/gi, '%40'));
}

function encode(text: string): string {
  return escapeHtml(defuse(text));
}

function html(notice: Notice, settings: ChatSettings): string {
  const head = `${colourOf(notice).dot} <b>${fit(notice.headline, HEADLINE_CHARACTERS, { encode })}</b>`;
  const facts = dotted([fit(factsLine(notice), FACTS_CHARACTERS, { encode }), timeLine(notice)]);
  const foot = lines(`<i>${facts}</i>`, mentionsFor([notice], settings).join(' '));
  const label = 'Open the alert';
  const room = TEXT_CHARACTERS - lines(head, label, foot, ' ').length;
  // A cut would leave a tag open, so markup that is too long goes without its tags.
  const isCut =
    settings.trustMarkup && !fitBody(notice, room, { encode, isTrusted: true }).startsWith(notice.body);
  const body = isCut ? notice.body.replace(/<[^<>]*>/g, '') : notice.body;
  const link = notice.link && `<a href="${escapeHtml(notice.link)}">${label}</a>`;
  return lines(
    head,
    fitBody({ ...notice, body }, room, { encode, encodeLink: escapeHtml, isTrusted: settings.trustMarkup }),
    link,
    foot,
  );
}

function read(
  { ok, error_code: code, description, parameters }: Json,
  { status }: { status: number },
): Meaning {
  const meant = ok === false && status < 300 ? (code >= 400 && code < 600 ? Number(code) : 400) : status;
  if (meant === 400 && REFUSALS.test(description))
    return { status: 404, message: 'Telegram has no such chat or topic for this bot to write in' };
  return { status: meant, retryAfterSeconds: parameters?.retry_after };
}

async function post(
  sending: Sending<z.output<typeof schema>>,
  message: object,
  reference: Reference = {},
  isMoved = false,
): Promise<Sent> {
  const { url, token, chatId, threadId } = sending.destination;
  const { outcome, json } = await call(sending, {
    // A token that is copied from a URL has the prefix already.
    url: below(url, `bot${token.replace(/^bot/, '')}/sendMessage`),
    body: {
      chat_id: reference.chat ?? chatId,
      message_thread_id: threadId === GENERAL_TOPIC ? undefined : threadId,
      ...message,
      link_preview_options: { is_disabled: true },
      reply_parameters: reference.id && {
        message_id: Number(reference.id),
        allow_sending_without_reply: true,
      },
    },
    read,
  });
  // A group that has become a supergroup has a new id, and new ids for its messages.
  const movedTo = json.parameters?.migrate_to_chat_id;
  if (typeof movedTo === 'number' && !isMoved) return post(sending, message, { chat: String(movedTo) }, true);
  const id = json.result?.message_id;
  return { outcome, reference: Number.isSafeInteger(id) ? { id: String(id), ...reference } : reference };
}

export const telegram = defineReceiver({
  schema,
  secrets: { ...HTTP_SECRETS, url: 'perhaps', token: 'always' },
  // One a second to a person, and 20 a minute to a group or a channel.
  rate: ({ url, chatId }) =>
    isOnHost(url, /(^|\.)telegram\.org$/) ? { count: 1, perSeconds: Number(chatId) > 0 ? 1 : 3 } : undefined,
  address: ({ url, chatId, threadId }) => [url, String(chatId), threadId],
  templates: wordingTemplates,
  async send(delivery) {
    const { destination, reference, isPlain } = delivery;
    const notice = withPublicLink(await wordedNotice(delivery));
    if (!isPlain) return post(delivery, { text: html(notice, destination), parse_mode: 'HTML' }, reference);
    const ping = mentionsFor([notice], destination)
      .filter((mention) => mention.startsWith('@'))
      .join(' ');
    const text = lines(plainText(notice, TEXT_CHARACTERS - ping.length - 1, { encode: defuse }), ping);
    return post(delivery, { text }, reference);
  },
  digest(notices, destination) {
    const digest = digestText(notices);
    const { headline, lines: all } = digest;
    const text = lines(
      `${colourOf(digest).dot} <b>${headline}</b>`,
      ...all.map(encode),
      mentionsFor(notices, destination).join(' '),
    );
    return text.length <= TEXT_CHARACTERS
      ? (sending) => post(sending, { text, parse_mode: 'HTML' })
      : undefined;
  },
});
