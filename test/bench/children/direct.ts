import { setTimeout as wait } from 'node:timers/promises';
import fastq from 'fastq';
import {
  InlineNotificationDispatcher,
  InProcessNotificationDispatcher,
} from '../../../functions/in-process.js';
import { post } from '../http.js';
import { type Note, toJob } from '../workload.js';
import { serve } from './serve.js';

/** The in-process dispatcher drops what exceeds 5,000, so a wave waits until there is room for it. */
const ROOM = 4000;

const options = JSON.parse(process.env.OPTIONS);
const inline = new InlineNotificationDispatcher(options);
const inProcess = new InProcessNotificationDispatcher(options);
const urls = Object.fromEntries(options.destinations.map(({ id, url }) => [id, url]));
let dispatched = 0;
const posts = fastq.promise((note: Note) => post(urls[note.to], JSON.stringify(toJob(note))), 100);

serve({
  // What Node's own client can do, with no check, order or retry.
  async 'node:http'(notes: Note[]) {
    while (posts.length() >= ROOM) await wait(5);
    for (const note of notes) void posts.push(note);
  },
  async inline(notes: Note[]) {
    await Promise.allSettled(notes.map((note) => inline.dispatch(toJob(note))));
  },
  async 'in-process'(notes: Note[]) {
    while (dispatched - inProcess.stats.delivered - inProcess.stats.failed >= ROOM) await wait(5);
    dispatched += notes.length;
    await Promise.all(notes.map((note) => inProcess.dispatch(toJob(note))));
  },
});
