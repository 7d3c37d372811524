export type { DirectOptions } from './dispatch/direct.js';
export {
  InProcessNotificationDispatcher,
  type InProcessOptions,
  type InProcessStats,
} from './dispatch/in-process-dispatcher.js';
export { InlineNotificationDispatcher } from './dispatch/inline-dispatcher.js';
