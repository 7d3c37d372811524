import { expect, test } from 'vitest';
import { lambdaContext } from '../../infra/local/context.js';
import { namesIn } from '../deliver/groups.js';
import { payloads } from '../intake/group-payloads.js';
import { httpEvent, intakeOf } from '../simulation/intake.js';
import { inStack } from '../simulation/stack.js';
import { sceneOf } from '../support/scene.js';
import { loadRelease } from './release.js';

const old = await loadRelease('ae07198');

for (const [to, vendor] of [
  ['chat', 'slackBot'],
  ['pager', 'pagerduty'],
])
  for (const via of [to, 'by'])
    test.skipIf(!old)(
      `what ae07198 left open at a ${vendor} stays on its own, by ${via}, and new alerts are grouped`,
      () =>
        inStack(1, {}, async (plain) => {
          const { world, config, pass } = plain;
          const now = world.release;
          const swap = (release) => {
            world.release = release;
            world.deliver.coolDown();
            world.schedule.coolDown();
          };
          world.tables.clear();
          swap(old.handlers);
          const admin = new old.AlertpostAdmin(config);
          const put = (id, rest) =>
            admin.putDestination({ id, url: `https://${id}.test/`, ...rest }).then(() => pass(1));
          const scene = sceneOf({ ...plain, admin, put });
          const model = await scene.vendor(to, vendor);
          await scene.route('by', to);
          const { token } = await admin.putSource({ id: 'am', format: 'alertmanager', to: via });
          const payloadOf = payloads();
          const event = (names) => httpEvent('am', token, payloadOf(names));
          await old.handlers.intake(config)(event('ab'), lambdaContext(28));
          await pass(4 * 3600);
          expect(scene.taken(to)).toHaveLength(2);
          while (world.deliver.busy.size + world.schedule.busy.size > 0) await pass(0.05);
          swap(now);
          const { invoke } = intakeOf(plain);
          const post = (names, seconds = 300) => invoke(event(names)).then(() => pass(seconds));
          const state = () => {
            if (to === 'chat')
              return model.messages
                .filter(({ thread_ts }) => !thread_ts)
                .map((one) => `${namesIn(one).sort().join('')} ${one.text.startsWith('[FIRING]')}`)
                .sort();
            const byKey = new Map();
            for (const { payload } of scene.taken(to)) {
              const isOpen = payload.event_action === 'trigger';
              const names = isOpen ? namesIn(payload).sort().join('') : byKey.get(payload.dedup_key)?.[0];
              byKey.set(payload.dedup_key, [names, isOpen]);
            }
            return [...byKey.values()].map((one) => one.join(' ')).sort();
          };
          await post('abcd');
          expect(state()).toEqual(['a true', 'b true', 'cd true']);
          await post('Abcd', 4 * 3600).then(() => post('bcd'));
          expect(state()).toEqual(['a false', 'b true', 'cd true']);
          await post('bCD');
          expect(state()).toEqual(['a false', 'b true', 'cd false']);
          await post('B');
          expect(state()).toEqual(['a false', 'b false', 'cd false']);
        }),
    );
