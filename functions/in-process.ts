export { InProcessNotificationDispatcher, type InProcessOptions } from './dispatch/in-process-dispatcher.js';
export { InlineNotificationDispatcher } from './dispatch/inline-dispatcher.js';
