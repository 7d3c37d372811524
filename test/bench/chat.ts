import { sceneOf } from '../support/scene.js';

/** Makes the simulation's `ops` a Slack bot, with the pace that it has at Slack's own host. */
export function useChat(stack, options = {}) {
  return sceneOf(stack).vendor('ops', 'slackBot', { rateLimit: { count: 1, perSeconds: 1.2 }, ...options });
}
