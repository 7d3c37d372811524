import * as z from 'zod';
import { fit, jsonBytes, oneLine } from '../../contract/text.js';
import { baseFields, urlField } from '../fields.js';
import { bodyText, details, incidentKey, safeLink, wellFormedJson } from '../present.js';
import { defineService } from '../service.js';

// https://developer.pagerduty.com/docs/events-api-v2-overview
const SUMMARY_CHARACTERS = 1024;
const KEY_CHARACTERS = 255;
/** Far inside the event's 512 KB, and more than anyone reads on a pager. */
const BODY_BYTES = 64 * 1024;
/** A later time, such as microseconds given for milliseconds, has no four-digit year. */
const YEAR_10000 = Date.UTC(10_000, 0);

export const pagerduty = defineService({
  schema: z.strictObject({
    ...baseFields,
    service: z.literal('pagerduty'),
    url: urlField.default('https://events.pagerduty.com/v2/enqueue'),
    /** The integration key. */
    routingKey: z
      .string()
      .trim()
      .regex(/^[!-~]{1,128}$/, 'expected an integration key, without spaces'),
  }),
  rate: { count: 120, perSeconds: 60, hosts: /\.pagerduty\.com$/ },
  render(job, { routingKey }) {
    const { title, state, severity, startTime } = job.message;
    const link = safeLink(job);
    const event = {
      routing_key: routingKey,
      // A test message resolves too, so that it leaves no incident open.
      event_action: state === 'ALERT' ? 'trigger' : 'resolve',
      dedup_key: incidentKey(job, KEY_CHARACTERS),
      payload: {
        summary: fit(oneLine(title) || 'Alert', SUMMARY_CHARACTERS),
        source: fit(oneLine(job.group ?? '') || 'alertpost', KEY_CHARACTERS),
        severity,
        timestamp: startTime < YEAR_10000 ? new Date(startTime).toISOString() : undefined,
        custom_details: {
          body: fit(bodyText(job), BODY_BYTES, { measure: jsonBytes }),
          labels: details(job),
        },
      },
      links: link ? [{ href: link, text: 'Open the alert' }] : [],
    };
    return { body: wellFormedJson(event) };
  },
});
