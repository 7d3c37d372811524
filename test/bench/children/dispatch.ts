import { SqsNotificationDispatcher } from '../../../functions/index.js';
import { bareSender } from '../bare-sender.js';
import { type Note, toJob } from '../workload.js';
import { serve } from './serve.js';

const dispatcher = new SqsNotificationDispatcher();
const sendBare = bareSender(process.env);

serve({
  floor: async (notes: Note[]) => void (await sendBare(notes)),
  alertpost: async (notes: Note[]) =>
    void (await Promise.all(notes.map((note) => dispatcher.dispatch(toJob(note))))),
});
