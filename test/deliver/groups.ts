import { story } from '../simulation/story.js';
import { sceneOf } from '../support/scene.js';

/** A story with a Slack bot `chat`, which has these options. A title's second word names its alert. */
export function chatScene(name, options, tell) {
  story(name, {}, async (stack) => {
    const scene = sceneOf(stack);
    const chat = await scene.vendor('chat', 'slackBot', options);
    const say = (title, more) => {
      const [, event] = title.split(' ');
      return scene.say(title, { event, to: 'chat', labels: { pod: `pod-${event}.` }, ...more });
    };
    const requests = (to = 'chat') => scene.taken(to).map(({ url, payload }) => kindOf(url, payload));
    return tell({
      ...scene,
      chat,
      say,
      tell: (title, more, seconds = 10) => say(title, more).then(() => scene.pass(seconds)),
      /** `post`, `edit`, `reply`, or `ping` for a reply that shows in the channel. */
      requests,
      /** The alerts that a message names, in order. */
      named: (message = chat.messages[0]) => namesIn(message),
    });
  });
}

function kindOf({ pathname }, { thread_ts, reply_broadcast }) {
  if (pathname.endsWith('chat.update')) return 'edit';
  return thread_ts ? (reply_broadcast ? 'ping' : 'reply') : 'post';
}

export function namesIn(value) {
  return [...new Set([...JSON.stringify(value).matchAll(/pod-(\w+)\./g)].map(([, name]) => name))];
}
