import * as z from 'zod';
import { diagnose } from '../../functions/admin/problems.js';
import { matchSchema } from '../../functions/contract/api/mute.js';
import { parse } from '../../functions/contract/api/parse.js';
import { holdSchema } from '../../functions/contract/items/hold.js';
import type { AlertpostAdmin } from '../../functions/index.js';
import { COUNT_UP_TO } from './wire.js';

const MAX_NOISY = 50;

const match = matchSchema.optional();
const text = z.string().optional();
const id = z.string();
const page = { limit: z.number().max(200), after: text };

function call<Shape extends z.ZodRawShape, Result>(
  shape: Shape,
  run: (admin: AlertpostAdmin, input: z.output<z.ZodObject<Shape>>) => Promise<Result>,
): (admin: AlertpostAdmin, input: z.input<z.ZodObject<Shape>>) => Promise<Result> {
  const schema = z.strictObject(shape);
  return (admin, input) => run(admin, parse(schema, input, 'invalid_input', 'request'));
}

/** All that the page may ask. None of these takes or gives a secret. */
export const CALLS = {
  status: call({}, async (admin) => {
    const { status, findings } = await diagnose(admin, { countUpTo: COUNT_UP_TO });
    return { ...status, findings };
  }),
  alerts: call(
    {
      state: z.enum(['firing', 'resolved']).optional(),
      match,
      text,
      heldBy: holdSchema.pick({ kind: true, id: true }).optional(),
      alertGroup: text,
      ...page,
    },
    (admin, input) => admin.alerts(input),
  ),
  alert: call({ id }, (admin, input) => admin.alert(input.id)),
  noise: call({ since: z.number(), stepSeconds: z.number() }, async (admin, input) => {
    const all = await admin.noise(input);
    const total = all[0]?.steps?.map((_, index) => {
      const sum = (what: 'incidents' | 'pings'): number =>
        all.reduce((count, { steps }) => count + (steps?.[index]?.[what] ?? 0), 0);
      return { incidents: sum('incidents'), pings: sum('pings') };
    });
    return { total, count: all.length, noisiest: all.slice(0, MAX_NOISY) };
  }),
  destination: call({ id }, (admin, input) => admin.getDestination(input.id)),
  destinations: call({}, (admin) => admin.listDestinations()),
  inhibitions: call({}, (admin) => admin.listInhibitions()),
  backlog: call({ id, ...page }, (admin, input) => admin.backlog(input.id, input)),
  actions: call({ destinationId: text, ...page }, (admin, input) => admin.actions(input)),
  unreadable: call(page, (admin, input) => admin.unreadable(input)),
  matching: call({ destinationId: text, match }, async (admin, input) => {
    const { matching } = await admin.mute({ ...input, until: Date.now() + 60_000, dryRun: true });
    return matching;
  }),

  test: call({ id }, (admin, input) => admin.testDestination(input.id)),
  disable: call({ id }, (admin, input) => admin.disable(input.id)),
  enable: call({ id }, (admin, input) => admin.enable(input.id)),
  replay: call({ id }, (admin, input) => admin.replay(input.id)),
  discard: call({ id, notificationIds: z.array(id) }, (admin, { id, ...shown }) => admin.discard(id, shown)),
  resolve: call({ id, reason: text }, (admin, { id, ...options }) => admin.resolve(id, options)),
  mute: call(
    { destinationId: text, match, from: z.number().optional(), seconds: z.number(), reason: text },
    // By this machine's clock, which is the one that checks it.
    (admin, { seconds, ...mute }) =>
      admin.mute({ ...mute, until: (mute.from ?? Date.now()) + seconds * 1000 }),
  ),
  unmute: call({ id }, (admin, input) => admin.unmute(input.id)),
};
