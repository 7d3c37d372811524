import * as z from 'zod';
import { fit, jsonBytes } from '../../util/text.js';
import { call, isOnHost, refusedIf } from '../http/call.js';
import { HTTP_SECRETS, httpFields, httpSchema, urlField } from '../http/fields.js';
import { defineReceiver } from '../receiver.js';
import { exactLabels, fitBody, incidentKey, noticeOf, titleOf } from '../text/notice.js';
import { fitTitle } from '../text/siblings.js';

// https://developer.pagerduty.com/docs/events-api-v2-overview
const SUMMARY_CHARACTERS = 1024;
const KEY_CHARACTERS = 255;
/** More than anyone reads on a pager. With the largest job's labels, it is still inside the event's 512 KB. */
const BODY_BYTES = 64 * 1024;
const ROUTING_KEY_CHARACTERS = 32;
const HOSTS = /\.pagerduty\.com$/;

const read = refusedIf(/routing.key/i, 'PagerDuty does not take the routing key');

export const pagerduty = defineReceiver({
  schema: httpSchema({
    ...httpFields,
    service: z.literal('pagerduty'),
    url: urlField.default('https://events.pagerduty.com/v2/enqueue'),
    /** The integration key. */
    routingKey: z
      .string()
      .trim()
      .regex(/^[!-~]{1,128}$/, 'expected an integration key, without spaces'),
  }),
  secrets: { ...HTTP_SECRETS, routingKey: 'always' },
  rate: ({ url }) => (isOnHost(url, HOSTS) ? { count: 120, perSeconds: 60 } : undefined),
  // PagerDuty drops a resolve that has another key than its trigger.
  address: ({ routingKey }) => [routingKey],
  keeps: () => 'key',
  givenSchema: z.looseObject({}).refine(
    ({ url, routingKey }) => {
      // A reference to a secret is no text.
      const isGiven = typeof url === 'string' && typeof routingKey === 'string';
      return !isGiven || !isOnHost(url, HOSTS) || routingKey.length === ROUTING_KEY_CHARACTERS;
    },
    {
      path: ['routingKey'],
      error: `expected the ${ROUTING_KEY_CHARACTERS} characters of an Events API v2 integration key`,
    },
  ),
  send(delivery) {
    const { job, destination } = delivery;
    const notice = noticeOf(delivery);
    const event = {
      routing_key: destination.routingKey,
      // A test message resolves too, so that it leaves no incident open.
      event_action: notice.state === 'ALERT' ? 'trigger' : 'resolve',
      dedup_key: incidentKey(job, KEY_CHARACTERS),
      payload: {
        summary: fitTitle(titleOf(notice), notice, SUMMARY_CHARACTERS),
        source: fit(notice.group || 'alertpost', KEY_CHARACTERS),
        severity: notice.severity,
        timestamp: notice.began,
        custom_details: {
          body: fitBody(notice, BODY_BYTES, { measure: jsonBytes }),
          labels: Object.fromEntries(exactLabels(job)),
        },
      },
      links: notice.link ? [{ href: notice.link, text: 'Open the alert' }] : [],
    };
    return call(delivery, { url: destination.url, body: event, read });
  },
});
