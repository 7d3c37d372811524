import { INTAKE_TIMEOUT_SECONDS } from '../../functions/contract/stack/resources.js';
import { createHandler } from '../../functions/intake/handler.js';
import { declare, storesOf } from '../../functions/provision/declare.js';
import { within } from '../../functions/util/timers.js';
import { lambdaContext } from '../../infra/local/context.js';

/** A request in API Gateway's payload format 2.0. `below` follows the source's own path, as `/api/v2/alerts?active=true`. */
export function httpEvent(id, token, payload, method = 'POST', below = '') {
  const [path, ...query] = below.split('?');
  return {
    rawPath: `/v1/sources/${id}${path}`,
    rawQueryString: query.join('?'),
    headers: { authorization: `Bearer ${token}` },
    requestContext: { http: { method } },
    body: typeof payload === 'string' ? payload : JSON.stringify(payload),
    isBase64Encoded: false,
  };
}

/** `intake` in the simulation's world. An invocation that crashes or fails gives the status 500. */
export function intakeOf({ world, config, admin }) {
  let instance = { isDead: true };
  const invoke = (event) => {
    if (instance.isDead) {
      instance = world.process({ mayCrash: true });
      instance.handler = createHandler(instance.config);
    }
    const failed = () => ({ statusCode: 500 });
    const answering = instance.handler(event, lambdaContext(INTAKE_TIMEOUT_SECONDS));
    return within(
      30_000,
      answering.then((answer) => answer ?? { statusCode: 202 }, failed),
      failed,
    );
  };
  const stores = storesOf(config);
  return {
    invoke,
    /** As CDK would. */
    declare: (...sources) => declare(stores, { destinations: [], sources }),
    /** Saves a source, and returns a function that posts to it. Its `request` sends any method to any path below. */
    async open(source) {
      const { token } = await admin.putSource({ to: 'ops', ...source });
      const request = (method, below, payload) => invoke(httpEvent(source.id, token, payload, method, below));
      return Object.assign((payload) => request('POST', '', payload), { token, request });
    },
  };
}
