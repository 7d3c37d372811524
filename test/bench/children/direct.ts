import { setTimeout as wait } from 'node:timers/promises';
import {
  InlineNotificationDispatcher,
  InProcessNotificationDispatcher,
} from '../../../functions/in-process.js';
import { type Note, toJob } from '../workload.js';
import { serve } from './serve.js';

/** The in-process dispatcher drops what exceeds 5,000, so a wave waits until there is room for it. */
const ROOM = 4000;

const options = JSON.parse(process.env.OPTIONS);
const inline = new InlineNotificationDispatcher(options);
const inProcess = new InProcessNotificationDispatcher(options);
let dispatched = 0;

serve({
  async inline(notes: Note[]) {
    await Promise.allSettled(notes.map((note) => inline.dispatch(toJob(note))));
  },
  async 'in-process'(notes: Note[]) {
    while (dispatched - inProcess.stats.delivered - inProcess.stats.failed >= ROOM) await wait(5);
    dispatched += notes.length;
    await Promise.all(notes.map((note) => inProcess.dispatch(toJob(note))));
  },
});
