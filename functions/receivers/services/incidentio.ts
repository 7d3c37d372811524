import * as z from 'zod';
import { jsonBytes } from '../../util/text.js';
import { call, isOnHost } from '../http/call.js';
import { credentialField, HTTP_SECRETS, httpFields, httpSchema } from '../http/fields.js';
import { type Delivery, defineReceiver } from '../receiver.js';
import { bodyTemplates, renderBody, templateFields } from '../template/body.js';
import { defuseMarkdown, inMarkdown } from '../text/markup.js';
import { exactLabels, fitBody, incidentKey, noticeOf, titleOf } from '../text/notice.js';
import { fitTitle } from '../text/siblings.js';

// https://api-docs.incident.io/tag/Alert-Events-V2 limits only the whole event, to 512 KB.
const TITLE_CHARACTERS = 1024;
const KEY_CHARACTERS = 255;
const DESCRIPTION_BYTES = 64 * 1024;

function eventOf(delivery: Delivery<unknown>): object {
  const notice = noticeOf(delivery);
  return {
    title: fitTitle(titleOf(notice), notice, TITLE_CHARACTERS, { encode: defuseMarkdown }),
    // A test message resolves too, so that it leaves no incident open.
    status: notice.state === 'ALERT' ? 'firing' : 'resolved',
    deduplication_key: incidentKey(delivery.job, KEY_CHARACTERS),
    description: fitBody(notice, DESCRIPTION_BYTES, { encode: inMarkdown, measure: jsonBytes }),
    source_url: notice.link,
    metadata: Object.fromEntries(exactLabels(delivery.job)),
  };
}

export const incidentio = defineReceiver({
  schema: httpSchema({
    ...httpFields,
    service: z.literal('incidentio'),
    /** Not needed when the URL has `?token=`. */
    token: credentialField.optional(),
    ...templateFields,
  }),
  secrets: { ...HTTP_SECRETS, token: 'always', body: 'perhaps' },
  rate: ({ url }) => (isOnHost(url, /\.incident\.io$/) ? { count: 120, perSeconds: 60 } : undefined),
  keeps: () => 'key',
  templates: bodyTemplates,
  async send(delivery) {
    const { url, token, body: template } = delivery.destination;
    // A template would take a test message for a firing, and nothing would resolve it.
    const isTemplated = template !== undefined && delivery.story.change !== 'test';
    const body = isTemplated ? await renderBody(delivery) : JSON.stringify(eventOf(delivery));
    if (typeof body !== 'string') return { outcome: body };
    return call(delivery, { url, body, headers: token ? { authorization: `Bearer ${token}` } : {} });
  },
});
