export { RecordingDispatcher } from './dispatch/recording-dispatcher.js';
