import * as z from 'zod';
import { commonFields } from '../../contract/api/destination.js';
import { defineReceiver } from '../receiver.js';

/** Takes everything and tells nobody: for a route's rule that drops alerts, and for the doctor. */
export const none = defineReceiver({
  schema: z.strictObject({ ...commonFields, service: z.literal('none') }),
  secrets: {},
  tellsNobody: true,
  send: async () => ({ outcome: { kind: 'delivered', status: 204 } }),
});
