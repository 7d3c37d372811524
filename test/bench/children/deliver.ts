import { handler } from '../../../functions/deliver/index.js';
import { handler as schedule } from '../../../functions/schedule/index.js';
import { consume } from './consume.js';

// The deployed entries, so their logs and metrics are part of what is measured.
consume(handler, schedule);
