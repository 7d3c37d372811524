import * as z from 'zod';
import { fit } from '../../contract/text.js';
import { baseFields } from '../fields.js';
import { bodyText, facts, headline, plainText, safeLink, wellFormedJson } from '../present.js';
import { defineService } from '../service.js';

// https://api.slack.com/reference/block-kit/blocks
const HEADER_CHARACTERS = 150;
const TEXT_CHARACTERS = 3000;

function encode(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

// Without `verbatim`, Slack turns a bare @channel into a mention.
function markdown(text: string): object {
  return { type: 'mrkdwn', text, verbatim: true };
}

export const slack = defineService({
  schema: z.strictObject({ ...baseFields, service: z.literal('slack') }),
  render(job) {
    const body = bodyText(job);
    const link = safeLink(job);
    const linkText = link && `<${encode(link)}|Open the alert>`;
    const labels = facts(job, 25).map(([name, value]) => `${name}: ${value}`);
    const context = [fit(labels.join('  ·  '), TEXT_CHARACTERS, { encode })];
    if (linkText && linkText.length <= TEXT_CHARACTERS) context.unshift(linkText);
    const blocks = [
      {
        type: 'header',
        text: { type: 'plain_text', text: fit(headline(job), HEADER_CHARACTERS, { encode }) },
      },
      ...(body.trim() ? [{ type: 'section', text: markdown(fit(body, TEXT_CHARACTERS, { encode })) }] : []),
      { type: 'context', elements: context.map(markdown) },
    ];
    return { body: wellFormedJson({ text: fit(headline(job), TEXT_CHARACTERS, { encode }), blocks }) };
  },
  renderPlain: (job) => ({
    body: wellFormedJson({ text: fit(plainText(job), TEXT_CHARACTERS, { encode }), mrkdwn: false }),
  }),
});
