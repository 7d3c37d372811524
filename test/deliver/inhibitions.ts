import { story } from '../simulation/story.js';
import { sceneOf } from '../support/scene.js';

export const NODE_DOWN = {
  id: 'node-down',
  when: { alertId: 'NodeDown' },
  hold: { severity: ['warning', 'info'] },
  equal: ['node'],
};

/** A story in which `recover` mends nothing, unless `settings` say so. A cause's event is its node's, and a symptom's is `s`. */
export const scene = (name, tell, settings = {}) =>
  story(name, { recoverEverySeconds: 86_400, ...settings }, (plain) => {
    const stack = sceneOf(plain);
    const { admin, say, heard, secondsUntil } = stack;
    return tell({
      ...stack,
      inhibit: (changes) => admin.putInhibition({ ...NODE_DOWN, ...changes }),
      cause: (title, { node = 'n1', ...rest } = {}) =>
        say(title, { event: node, alertId: 'NodeDown', labels: { node }, ...rest }),
      symptom: (title, { node = 'n1', ...rest } = {}) =>
        say(title, { event: 's', alertId: 'Slow', severity: 'warning', labels: { node }, ...rest }),
      /** The seconds until a title has been heard. */
      until: (title, to) => secondsUntil(() => heard(to).includes(title), 900),
      heldBy: async (text) => (await admin.alerts({ text })).flatMap(({ heldBy }) => heldBy),
    });
  });
