import * as z from 'zod';
import { fit, jsonBytes } from '../../contract/text.js';
import { classify } from '../classify.js';
import { chatFields } from '../fields.js';
import {
  bodyText,
  digestHeadline,
  digestLine,
  facts,
  headline,
  plainText,
  safeLink,
  wellFormedJson,
} from '../present.js';
import { defineService } from '../service.js';

// https://learn.microsoft.com/microsoftteams/platform/webhooks-and-connectors/how-to/add-incoming-webhook
// gives 28 KB, which includes what Teams adds.
const MESSAGE_BYTES = 20_000;
const TITLE_BYTES = 1000;
const LABELS_BYTES = 4000;
const PLAIN_BYTES = 3000;

const COLOURS = { ALERT: 'Attention', OK: 'Good', INSUFFICIENT_DATA: 'Default' } as const;

// A TextRun is shown as it is, where a TextBlock would be read as Markdown.
function plain(text: string, style: object = {}): object {
  return { type: 'RichTextBlock', inlines: [{ type: 'TextRun', text, ...style }] };
}

function card(content: object): object {
  const contentType = 'application/vnd.microsoft.card.adaptive';
  return {
    type: 'message',
    attachments: [{ contentType, content: { type: 'AdaptiveCard', version: '1.4', ...content } }],
  };
}

export const teams = defineService({
  schema: z.strictObject({ ...chatFields, service: z.literal('teams') }),
  // That of a workflow which posts as the Flow bot.
  rate: { count: 25, perSeconds: 300, hosts: /\.(logic\.azure|api\.powerplatform)\.com$/ },
  renderDigest(jobs) {
    const lines = jobs.map((job) => plain(digestLine(job)));
    const message = card({
      msteams: { width: 'Full' },
      body: [plain(digestHeadline(jobs), { size: 'Large', weight: 'Bolder' }), ...lines],
    });
    return jsonBytes(message) <= MESSAGE_BYTES ? { body: wellFormedJson(message) } : undefined;
  },
  render(job) {
    const link = safeLink(job);
    const title = fit(headline(job), TITLE_BYTES, { measure: jsonBytes });
    const pairs = facts(job, 25).map(([name, value]) => `${name}: ${value}`);
    const labels = fit(pairs.join('  ·  '), LABELS_BYTES, { measure: jsonBytes });
    const message = (body: string): object =>
      card({
        msteams: { width: 'Full' },
        body: [
          plain(title, { size: 'Large', weight: 'Bolder', color: COLOURS[job.message.state] }),
          plain(body || ' '),
          plain(labels, { size: 'Small', isSubtle: true }),
        ],
        actions: link ? [{ type: 'Action.OpenUrl', title: 'Open the alert', url: link }] : [],
      });
    const room = MESSAGE_BYTES - jsonBytes(message(''));
    return { body: wellFormedJson(message(fit(bodyText(job), room, { measure: jsonBytes }))) };
  },
  renderPlain: (job) => ({
    body: wellFormedJson(card({ body: [plain(fit(plainText(job), PLAIN_BYTES, { measure: jsonBytes }))] })),
  }),
  // The older connector answers 200, and names the real status in the body.
  interpret(answer, usual) {
    const status = usual.kind === 'delivered' && /HTTP error ([45]\d\d)\b/i.exec(answer.body)?.[1];
    return status ? classify({ ...answer, status: Number(status) }, Date.now()) : usual;
  },
});
