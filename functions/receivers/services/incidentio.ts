import * as z from 'zod';
import { fit, jsonBytes, oneLine } from '../../contract/text.js';
import { baseFields, headerValue } from '../fields.js';
import { bodyText, defuseMarkdown, details, incidentKey, safeLink, wellFormedJson } from '../present.js';
import { defineService } from '../service.js';

// https://api-docs.incident.io/tag/Alert-Events-V2 limits only the whole event, to 512 KB.
const TITLE_CHARACTERS = 1024;
const KEY_CHARACTERS = 255;
const DESCRIPTION_BYTES = 64 * 1024;

export const incidentio = defineService({
  schema: z.strictObject({
    ...baseFields,
    service: z.literal('incidentio'),
    /** Not needed when the URL has `?token=`. */
    token: headerValue
      .min(1)
      .transform((token) => token.replace(/^Bearer\s+/i, ''))
      .optional(),
  }),
  rate: { count: 120, perSeconds: 60, hosts: /\.incident\.io$/ },
  render(job, { token }) {
    const event = {
      title: fit(oneLine(job.message.title) || 'Alert', TITLE_CHARACTERS, { encode: defuseMarkdown }),
      // A test message resolves too, so that it leaves no incident open.
      status: job.message.state === 'ALERT' ? 'firing' : 'resolved',
      deduplication_key: incidentKey(job, KEY_CHARACTERS),
      description: fit(bodyText(job), DESCRIPTION_BYTES, { encode: defuseMarkdown, measure: jsonBytes }),
      source_url: safeLink(job),
      metadata: details(job, defuseMarkdown),
    };
    return { body: wellFormedJson(event), headers: token ? { authorization: `Bearer ${token}` } : undefined };
  },
});
