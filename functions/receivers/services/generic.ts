import * as z from 'zod';
import { call } from '../http/call.js';
import { HTTP_SECRETS, httpFields, httpSchema } from '../http/fields.js';
import { signatureHeaders, signingSecretField } from '../http/signing.js';
import { defineReceiver } from '../receiver.js';
import { bodyTemplates, renderBody, templateFields } from '../template/body.js';
import { defaultBody } from '../template/variables.js';
import { alertmanagerBody } from './alertmanager-body.js';

const methodField = z.preprocess(
  (method: 'POST' | 'PUT' | 'PATCH') => (typeof method === 'string' ? method.trim().toUpperCase() : method),
  z.enum(['POST', 'PUT', 'PATCH']),
);

export const generic = defineReceiver({
  schema: httpSchema({
    ...httpFields,
    service: z.literal('generic'),
    method: methodField.optional(),
    ...templateFields,
    /** Sends Alertmanager's webhook body in place of ours. */
    format: z.literal('alertmanager', 'expected alertmanager').optional(),
    /** Left out of an edit, the stored one stays. `null` ends the signing. */
    signingSecret: signingSecretField.nullish(),
  }).refine(({ format, body }) => format === undefined || body === undefined, {
    path: ['format'],
    error: 'cannot be used with body, since each gives the whole request',
  }),
  secrets: { ...HTTP_SECRETS, body: 'perhaps', signingSecret: 'always' },
  templates: bodyTemplates,
  async send(delivery) {
    const { job, key, destination } = delivery;
    const { url, method, format, signingSecret } = destination;
    const body =
      destination.body === undefined
        ? JSON.stringify(format ? alertmanagerBody(delivery) : defaultBody(job, key))
        : await renderBody(delivery);
    if (typeof body !== 'string') return { outcome: body };
    const headers = signingSecret ? signatureHeaders(signingSecret.split(' '), key, body, Date.now()) : {};
    return call(delivery, { url, method, body, headers });
  },
});
