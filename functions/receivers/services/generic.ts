import * as z from 'zod';
import { fit } from '../../contract/text.js';
import { baseFields } from '../fields.js';
import { headline } from '../present.js';
import { defineService } from '../service.js';
import { signingSecretField } from '../signing.js';

export const generic = defineService({
  schema: z.strictObject({
    ...baseFields,
    service: z.literal('generic'),
    /** A Handlebars template. */
    body: z.string().min(1).max(65_536).optional(),
    signingSecret: signingSecretField.optional(),
  }),
  async render(job, { body: template, headers = {} }, notificationId) {
    const { eventId, alertId, group, message } = job;
    const { state, title, body, link, startTime, endTime, severity, labels = {} } = message;
    const text = fit(headline(job), 1000);
    const fields = {
      notificationId,
      eventId,
      alertId,
      group,
      state,
      title,
      body,
      link,
      startTime,
      endTime,
      severity,
      labels,
      text,
    };
    if (template === undefined) return { body: JSON.stringify(fields) };
    const contentType = Object.entries(headers).findLast(
      ([name]) => name.toLowerCase() === 'content-type',
    )?.[1];
    // Loaded on first use: Handlebars is a tenth of a cold start.
    const { renderTemplate } = await import('../template.js');
    return { body: renderTemplate(template, fields, contentType ?? 'application/json') };
  },
});
