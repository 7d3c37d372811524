import * as z from 'zod';
import { fit } from '../../contract/text.js';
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

// https://api.slack.com/reference/block-kit/blocks
const HEADER_CHARACTERS = 150;
const TEXT_CHARACTERS = 3000;
/** Far fewer than the 50 blocks allowed, so that a digest can still be read. */
const DIGEST_SECTIONS = 4;

function encode(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

// Without `verbatim`, Slack turns a bare @channel into a mention.
function markdown(text: string): object {
  return { type: 'mrkdwn', text, verbatim: true };
}

export const slack = defineService({
  schema: z.strictObject({ ...chatFields, service: z.literal('slack') }),
  // https://api.slack.com/apis/rate-limits
  rate: { count: 1, perSeconds: 1, hosts: /(^|\.)slack(-gov)?\.com$/ },
  renderDigest(jobs) {
    const sections: string[] = [];
    for (const line of jobs.map((job) => encode(digestLine(job)))) {
      const joined = `${sections.at(-1)}\n${line}`;
      if (sections.length > 0 && joined.length <= TEXT_CHARACTERS) sections[sections.length - 1] = joined;
      else sections.push(line);
    }
    if (sections.length > DIGEST_SECTIONS || sections.some(({ length }) => length > TEXT_CHARACTERS))
      return undefined;
    const text = digestHeadline(jobs);
    const blocks = [
      { type: 'header', text: { type: 'plain_text', text } },
      ...sections.map((section) => ({ type: 'section', text: markdown(section) })),
    ];
    return { body: wellFormedJson({ text, blocks }) };
  },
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
