import * as z from 'zod';
import { fit } from '../../util/text.js';
import { call, isOnHost, refusedIf } from '../http/call.js';
import { HTTP_SECRETS, httpFields, httpSchema } from '../http/fields.js';
import { defineReceiver } from '../receiver.js';
import { wordedNotice, wordingTemplates } from '../template/wording.js';
import { type ChatSettings, chatFields, digestText, mentionsFor, plainText } from '../text/chat.js';
import { colourOf } from '../text/colour.js';
import { asTyped } from '../text/markup.js';
import { dotted, factsLine, fitBody, lines, type Notice, timeLine } from '../text/notice.js';

// https://developers.google.com/workspace/chat/create-messages gives 32,000 bytes, and JSON takes up to six
// for a character.
const TEXT_CHARACTERS = 5000;
const HEADLINE_CHARACTERS = 300;
const FACTS_CHARACTERS = 1000;

const read = refusedIf(
  /API.key|FAILED_PRECONDITION|(malformed|invalid) (token|space)/i,
  "Google Chat does not take the URL's key, token or space",
);

/** Chat has no escape, and its mentions and links are in angle brackets. */
function encode(text: string): string {
  return asTyped(text).replaceAll('<', '＜').replaceAll('>', '＞');
}

function richText(notice: Notice, settings: ChatSettings): string {
  const headline = fit(notice.headline, HEADLINE_CHARACTERS, { encode });
  // An asterisk of its own would end the bold.
  const head = `${colourOf(notice).dot} ${headline.includes('*') ? headline : `*${headline}*`}`;
  const foot = lines(
    notice.link && `<${notice.link}|Open the alert>`,
    dotted([fit(factsLine(notice), FACTS_CHARACTERS, { encode }), timeLine(notice)]),
    mentionsFor([notice], settings).join(' '),
  );
  const room = TEXT_CHARACTERS - head.length - foot.length - 2;
  return lines(head, fitBody(notice, room, { encode, isTrusted: settings.trustMarkup }), foot);
}

export const googlechat = defineReceiver({
  schema: httpSchema({
    ...httpFields,
    ...chatFields(/^<users\/(all|\d{1,30})>$/, '<users/123> or <users/all>'),
    service: z.literal('googlechat'),
  }),
  secrets: HTTP_SECRETS,
  rate: ({ url }) => (isOnHost(url, /^chat\.googleapis\.com$/) ? { count: 1, perSeconds: 1 } : undefined),
  templates: wordingTemplates,
  async send(delivery) {
    const { destination, key, reference: { threadKey = key } = {}, isPlain } = delivery;
    const notice = await wordedNotice(delivery);
    const text = isPlain ? plainText(notice, TEXT_CHARACTERS, { encode }) : richText(notice, destination);
    // Without this option, the thread's key is ignored.
    const query = { messageReplyOption: 'REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD' };
    const { outcome } = await call(delivery, {
      url: destination.url,
      query,
      body: { text, thread: { threadKey } },
      read,
    });
    return { outcome, reference: { threadKey } };
  },
  digest(notices, destination) {
    const digest = digestText(notices);
    const { headline, lines: all } = digest;
    const text = lines(
      `${colourOf(digest).dot} *${headline}*`,
      ...all.map(encode),
      mentionsFor(notices, destination).join(' '),
    );
    return text.length <= TEXT_CHARACTERS
      ? (sending) => call(sending, { url: destination.url, body: { text }, read })
      : undefined;
  },
});
