import * as z from 'zod';
import { fit } from '../../contract/text.js';
import { parseJsonAnswer } from '../classify.js';
import { chatFields } from '../fields.js';
import {
  bodyText,
  digestHeadline,
  digestLine,
  defuseMarkdown as encode,
  facts,
  headline,
  plainText,
  safeLink,
  wellFormedJson,
} from '../present.js';
import { defineService, type Rendered } from '../service.js';

// https://discord.com/developers/docs/resources/message#embed-object-embed-limits
const TITLE_CHARACTERS = 256;
const DESCRIPTION_CHARACTERS = 4096;
const EMBED_CHARACTERS = 6000;
const CONTENT_CHARACTERS = 2000;
/** Fewer than the 25 allowed, so that labels cannot crowd out the body. */
const FIELDS = 15;

const COLOURS = { ALERT: 0xd92d20, OK: 0x12b76a, INSUFFICIENT_DATA: 0x667085 } as const;

function message(content: object): Rendered {
  return {
    body: wellFormedJson({ ...content, allowed_mentions: { parse: [] } }),
    // Without it, Discord answers before it knows whether the message was saved.
    query: { wait: 'true' },
  };
}

export const discord = defineService({
  schema: z.strictObject({ ...chatFields, service: z.literal('discord') }),
  // Discord documents none for a channel. This is what its users report.
  rate: { count: 30, perSeconds: 60, hosts: /(^|\.)discord(app)?\.com$/ },
  renderDigest(jobs) {
    const description = encode(jobs.map(digestLine).join('\n'));
    const color = COLOURS[jobs.some((job) => job.message.state === 'ALERT') ? 'ALERT' : 'OK'];
    return description.length <= DESCRIPTION_CHARACTERS
      ? message({ embeds: [{ title: digestHeadline(jobs), description, color }] })
      : undefined;
  },
  render(job) {
    const title = fit(headline(job), TITLE_CHARACTERS, { encode });
    const fields = facts(job, FIELDS).map(([name, value]) => ({
      name: encode(name),
      value: encode(value),
      inline: true,
    }));
    const used = fields.reduce((sum, { name, value }) => sum + name.length + value.length, title.length);
    const description = fit(bodyText(job), Math.min(DESCRIPTION_CHARACTERS, EMBED_CHARACTERS - used), {
      encode,
    });
    const embed = {
      title,
      description: description.trim() ? description : undefined,
      url: safeLink(job),
      color: COLOURS[job.message.state],
      fields,
    };
    return message({ embeds: [embed] });
  },
  renderPlain: (job) => message({ content: fit(plainText(job), CONTENT_CHARACTERS, { encode }) }),
  interpret(answer, usual) {
    if (usual.kind !== 'throttled') return usual;
    const seconds = parseJsonAnswer(answer)?.retry_after;
    return typeof seconds === 'number' ? { ...usual, retryAfterSeconds: seconds } : usual;
  },
});
