import { test } from 'vitest';
import { parseSettings } from '../../functions/contract/settings.js';
import { sleep } from '../../functions/contract/timers.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../functions/index.js';
import { createHandler as createRecover } from '../../functions/recover/handler.js';
import { job } from '../support/jobs.js';
import { inVirtualTime } from './clock.js';
import { Witness } from './witness.js';
import { World } from './world.js';

/** A story in the simulation's world, without its faults, where minutes cost nothing. */
export function story(name, settings, tell) {
  test(name, () =>
    inVirtualTime(1, async () => {
      const witness = new Witness();
      const world = new World(parseSettings(settings), witness);
      const { config } = world.process({ isReliable: true });
      const [admin, dispatcher] = [new AlertpostAdmin(config), new SqsNotificationDispatcher(config)];
      const put = (id, rest) =>
        admin.putDestination({ id, service: 'generic', url: `https://${id}.test/`, ...rest });
      await put('ops');
      const posts = [];
      const startedAt = Date.now();
      witness.posted = ({ destination, payload, isAccepted }) =>
        posts.push({
          to: destination,
          title: payload.title,
          isAccepted,
          second: (Date.now() - startedAt) / 1000,
        });
      const pass = async (seconds) => {
        for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(250)) world.poll();
      };
      const send = (title, state = 'ALERT', eventId = 'e1', message = {}) =>
        dispatcher.dispatch(job(eventId, state, { message: { title, ...message } }));
      const recover = (getRemainingTimeInMillis = () => 50_000) =>
        createRecover(config)({}, { getRemainingTimeInMillis });
      const accepted = (to = 'ops') =>
        posts.filter((post) => post.isAccepted && post.to === to).map(({ title }) => title);
      await tell({ world, admin, dispatcher, put, posts, pass, send, recover, accepted });
    }),
  );
}
