import * as z from 'zod';
import { commonFields } from '../../contract/api/destination.js';
import { rejected } from '../../contract/api/failure.js';
import { rulesSchema, storedRulesSchema } from '../../contract/api/route.js';
import { defineReceiver } from '../receiver.js';

const never = z.never('does not apply to a route; give it to its targets').optional();
const onRules = z.never('does not apply to a route; give it to its rules').optional();

export const route = defineReceiver({
  schema: z.strictObject({
    ...commonFields,
    fallbackId: never,
    rateLimit: never,
    groupBy: onRules,
    groupWaitSeconds: onRules,
    groupIntervalSeconds: onRules,
    remindSeconds: onRules,
    holdResolveSeconds: onRules,
    sendResolved: onRules,
    muteDuring: onRules,
    activeDuring: onRules,
    service: z.literal('route'),
    rules: storedRulesSchema,
  }),
  secrets: {},
  needsStack: true,
  givenSchema: z.object({ rules: rulesSchema }),
  // `deliver` passes a job on. Only a copy is sent here, when edits that crossed have made its target a route.
  send: async () => ({
    outcome: rejected('unknown_destination', 'it is a route, and a copy is not routed again'),
  }),
});
