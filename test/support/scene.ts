import { VENDORS } from '../receivers/vendors/index.js';

export const DAY = 86_400;

/** A PagerDuty routing key, known by its letter. */
export const key = (letter) => letter.repeat(32);

export const numbered = (name, count) => Array.from({ length: count }, (_, index) => `${name}${index}`);

/** A Slack bot's messages, as `[STATE] title`, with their mentions. A reply is marked. */
export const headlines = (messages) =>
  messages.map(({ text, thread_ts }) => `${thread_ts ? 'reply ' : ''}${text.split(/\n| {2}·/)[0]}`);

/** Adds the words of a story about incidents to a stack. A title that starts with R is a resolve, and T a test message. */
export function sceneOf(stack) {
  const { admin, receivers, posts, put, send, pass } = stack;
  const models = new Map();
  const answer = ({ to, request }) => models.get(to)?.answer(request) ?? 200;
  receivers.answer = answer;
  const taken = (to) => posts.filter((post) => post.to === to && post.status < 300);
  /** Every destination's workers have seen an edit after this. */
  const settle = () => pass(5);
  /** Jobs that are said at one instant have the same times, unless `options` gives others. */
  const say = (title, options) =>
    send(title, {
      event: 'e',
      state: { R: 'OK', T: 'INSUFFICIENT_DATA' }[title[0]] ?? 'ALERT',
      startTime: Date.now(),
      endTime: Date.now(),
      ...options,
    });
  /** Has a model of a vendor answer on the host `id`. */
  const model = (id, name) => models.set(id, VENDORS[name]()).get(id);
  return {
    ...stack,
    answer,
    model,
    say,
    taken,
    tell: (title, options, seconds = 5) => say(title, options).then(() => pass(seconds)),
    edit: (id, fields) => put(id, fields).then(settle),
    route: (id, to, rules = [{ to }]) => admin.putDestination({ id, service: 'route', rules }).then(settle),
    mute: (seconds, options) => admin.mute({ until: Date.now() + seconds * 1000, ...options }).then(settle),
    /** Saves a destination that a model answers. Its `edit` saves it again, with changes. */
    async vendor(id, name, fields) {
      const made = model(id, name);
      const edit = (changes) =>
        put(id, { service: made.service, ...made.fields, ...fields, ...changes }).then(settle);
      await edit();
      return { ...made, edit };
    },
    /** The titles that a webhook or PagerDuty has taken; with a letter, at that routing key alone. */
    heard: (to = 'ops', letter = '') =>
      taken(to)
        .filter(({ payload }) => !letter || payload.routing_key === key(letter))
        .map(({ title, payload }) => title ?? payload.payload.summary),
    /** The titles that a webhook has acted on, if it drops repeats by their key. */
    actedOn(host = 'ops') {
      const accepted = posts.filter(({ to, isAccepted }) => to === host && isAccepted);
      return [...new Map(accepted.map((post) => [post.key, post.title])).values()];
    },
    statusOf: async (id) => (await admin.status()).destinations.find((one) => one.id === id),
  };
}
