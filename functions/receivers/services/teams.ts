import * as z from 'zod';
import { fit, jsonBytes } from '../../util/text.js';
import { call, isOnHost, refusedIf } from '../http/call.js';
import { HTTP_SECRETS, httpFields, httpSchema } from '../http/fields.js';
import { defineReceiver, type Sending, type Sent } from '../receiver.js';
import { wordedNotice, wordingTemplates } from '../template/wording.js';
import { type ChatSettings, chatFields, digestText, isMarkup, mentionsFor, plainText } from '../text/chat.js';
import { colourOf } from '../text/colour.js';
import { defuseMarkdown } from '../text/markup.js';
import { dotted, factsLine, fitBody, type Notice, timeLine } from '../text/notice.js';

// https://learn.microsoft.com/microsoftteams/platform/webhooks-and-connectors/how-to/add-incoming-webhook
// gives 28 KB, which includes what Teams adds.
const MESSAGE_BYTES = 20_000;
const TITLE_BYTES = 1000;
const LABELS_BYTES = 4000;
const PLAIN_BYTES = 3000;

/** A user's principal name or Entra object id: bare, in `<at>`, or after the name to show. */
const ID = String.raw`([\w.+'-]+@[\w.-]+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})`;
const MENTION = new RegExp(`^(?:${ID}|<at>${ID}</at>|([^<>]+?) *<${ID}>)$`, 'i');

const schema = httpSchema({
  ...httpFields,
  ...chatFields(MENTION, 'ana@example.com, or Ana <ana@example.com>'),
  service: z.literal('teams'),
});

// A TextRun is shown as it is, where a TextBlock is read as Markdown.
function literal(text: string, style: object = {}): object {
  return { type: 'RichTextBlock', inlines: [{ type: 'TextRun', text, ...style }] };
}

function markdown(text: string): object {
  return { type: 'TextBlock', text, wrap: true };
}

function message(summary: string, card: object): object {
  const $schema = 'http://adaptivecards.io/schemas/adaptive-card.json';
  const content = { $schema, type: 'AdaptiveCard', version: '1.4', ...card };
  return {
    type: 'message',
    summary,
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }],
  };
}

function decorated(
  { headline, link, ...shown }: Pick<Notice, 'headline' | 'state' | 'severity' | 'link'>,
  mentions: readonly string[],
  blocks: readonly object[],
): object {
  const title = fit(headline, TITLE_BYTES, { measure: jsonBytes });
  const entities = mentions.map((mention) => {
    const [, bare, tagged, name, id = bare ?? tagged] = MENTION.exec(mention) ?? [];
    return { type: 'mention', text: `<at>${name ?? id}</at>`, mentioned: { id, name: name ?? id } };
  });
  const isPinging = entities.length > 0;
  return message(title, {
    msteams: { width: 'Full', ...(isPinging && { entities }) },
    body: [
      literal(title, { size: 'Large', weight: 'Bolder', color: colourOf(shown).card }),
      ...blocks,
      ...(isPinging ? [markdown(entities.map(({ text }) => text).join(' '))] : []),
    ],
    actions: link ? [{ type: 'Action.OpenUrl', title: 'Open the alert', url: link }] : [],
  });
}

function rich(notice: Notice, settings: ChatSettings): object {
  const isTrusted = isMarkup(notice, settings);
  const facts = dotted([fit(factsLine(notice), LABELS_BYTES, { measure: jsonBytes }), timeLine(notice)]);
  const withBody = (body: string): object =>
    decorated(notice, mentionsFor([notice], settings), [
      (isTrusted ? markdown : literal)(body || ' '),
      literal(facts, { size: 'Small', isSubtle: true }),
    ]);
  const encode = isTrusted ? defuseMarkdown : undefined;
  return withBody(
    fitBody(notice, MESSAGE_BYTES - jsonBytes(withBody('')), { encode, measure: jsonBytes, isTrusted }),
  );
}

function plain(notice: Notice): object {
  const body = [literal(plainText(notice, PLAIN_BYTES, { measure: jsonBytes }))];
  return message(fit(notice.headline, TITLE_BYTES, { measure: jsonBytes }), { body });
}

const refusal = refusedIf(
  /WorkflowTriggerIsNotEnabled|(Invalid|Missing)ApiVersion|TriggerInputSchemaMismatch|TriggerRequestMethodNotValid|Invalid webhook URL/,
  'the workflow is turned off, or its URL or trigger is wrong',
);

function post(sending: Sending<z.output<typeof schema>>, body: object): Promise<Sent> {
  return call(sending, {
    url: sending.destination.url,
    body,
    // The older connector answers 200, and names the real status in the body.
    read(json, answer) {
      const status = answer.status < 300 && /HTTP error ([45]\d\d)\b/i.exec(answer.body)?.[1];
      return status ? { status: Number(status) } : refusal(json, answer);
    },
  });
}

export const teams = defineReceiver({
  schema,
  secrets: HTTP_SECRETS,
  // That of a workflow which posts as the Flow bot.
  rate: ({ url }) =>
    isOnHost(url, /\.(logic\.azure|api\.powerplatform)\.com$/) ? { count: 25, perSeconds: 300 } : undefined,
  templates: wordingTemplates,
  async send(delivery) {
    const notice = await wordedNotice(delivery);
    return post(delivery, delivery.isPlain ? plain(notice) : rich(notice, delivery.destination));
  },
  digest(notices, destination) {
    const digest = digestText(notices);
    const body = decorated(
      digest,
      mentionsFor(notices, destination),
      digest.lines.map((line) => literal(line)),
    );
    return jsonBytes(body) <= MESSAGE_BYTES ? (sending) => post(sending, body) : undefined;
  },
});
